package slash

import (
	"context"
	"slices"
)

// Origin says who wrote a command.
type Origin uint8

// The origins. Where two have one name, the earlier is used.
const (
	BuiltIn Origin = iota
	User
	Project
	Skill
	Server
)

// Command is one row of the table.
type Command struct {
	Name, Alias string
	// Args describes what may follow the name. It is empty if nothing may.
	Args    string
	Summary string
	Origin  Origin

	anytime bool
	run     func(ctx context.Context, s Surface, args string) error
}

// Describe is the summary, marked if the command is not built in.
func (c Command) Describe() string {
	return [...]string{BuiltIn: "", User: "(yours) ", Project: "(project) ", Skill: "(skill) ", Server: "(mcp) "}[c.Origin] + c.Summary
}

// Table lists commands in the order in which they are offered.
type Table []Command

func builtIn() Table {
	return Table{
		{Name: "help", Summary: "List the commands and keys", anytime: true, run: help},
		{Name: "new", Summary: "Start a new session", run: newSession},
		{Name: "clear", Summary: "Empty the screen and start a new session", run: clearSession},
		{Name: "model", Args: "[PROVIDER] [ID]", Summary: "Change the model", run: model},
		{Name: "profile", Alias: "autonomy", Args: "[write|ask|minimal]", Summary: "Change what needs your approval", run: profile},
		{Name: "mode", Args: "[chat|plan|agent]", Summary: "Change what the model may do", anytime: true, run: mode},
		{Name: "plan", Args: "[TASK|show]", Summary: "Enter plan mode, and show the saved plan", anytime: true, run: plan},
		{Name: "tasks", Summary: "Show the task list and the notes", anytime: true, run: tasks},
		{Name: "goal", Args: "[TEXT|clear]", Summary: "Keep the model at work until something is true", run: goal},
		{Name: "context", Summary: "Show where the tokens go", run: contextUse},
		{Name: "compact", Args: "[WHAT TO KEEP]", Summary: "Replace the history with a summary", run: compact},
		{Name: "memory", Args: "[add [--user] TEXT|forget [ID]|wipe [--user]]", Summary: "List or change what is remembered", anytime: true, run: memory},
		{Name: "skills", Args: "[NAME [TASK]]", Summary: "List the skills, or use one", anytime: true, run: skills},
		{Name: "mcp", Args: "[[login|logout|trust] NAME]", Summary: "List the MCP servers, or what one offers", anytime: true, run: mcpServers},
		{Name: "stats", Summary: "Show this session's turns, tokens and tool calls", anytime: true, run: stats},
		{Name: "sessions", Summary: "List this workspace's sessions", anytime: true, run: sessions},
		{Name: "resume", Args: "[ID|NAME]", Summary: "Go on with another session", run: resume},
		{Name: "fork", Args: "[NAME]", Summary: "Go on in a copy of this session", run: fork},
		{Name: "rename", Args: "[NAME]", Summary: "Name this session", run: rename},
		{Name: "diff", Args: "[CHECKPOINT|PATH]", Summary: "Review the latest turn's changes, and keep or revert each", run: review},
		{Name: "undo", Args: "[CHECKPOINT|PATH]", Summary: "Take back the latest turn, or a file's latest edit", run: undo},
		{Name: "redo", Summary: "Take back the latest undo", run: redo},
		{Name: "checkpoints", Summary: "List the steps that can be taken back", run: checkpoints},
		{Name: "cost", Summary: "Show what this session has cost", anytime: true, run: cost},
		{Name: "copy", Args: "[code]", Summary: "Copy the latest answer, or a code block of it", anytime: true, run: copyAnswer},
		{Name: "export", Args: "[FILE.md|FILE.json]", Summary: "Write this session to a file", anytime: true, run: export},
		{Name: "login", Args: "[PROVIDER] [FLAGS]", Summary: "Store a key, or sign in", run: login},
		{Name: "logout", Args: "[PROVIDER|--all]", Summary: "Forget a stored key", run: logout},
		{Name: "permissions", Args: "[list|forget [RULE]]", Summary: "List the rules in force, or forget one", anytime: true, run: permissions},
		{Name: "sandbox", Summary: "Show each live worker, its grant and its connections", anytime: true, run: sandboxes},
		{Name: "health", Alias: "doctor", Summary: "Check the sandbox, the settings and the key", run: health},
		{Name: "theme", Args: "[NAME]", Summary: "Change the colours", anytime: true, run: theme},
		{Name: "init", Args: "[WISHES]", Summary: "Have the model write AGENTS.md", anytime: true, run: writeGuide},
		{Name: "exit", Alias: "quit", Summary: "Leave Bulkhead", anytime: true, run: exit},
	}
}

func (t Table) find(name string) (Command, bool) {
	at := slices.IndexFunc(t, func(c Command) bool { return name != "" && (c.Name == name || c.Alias == name) })
	if at < 0 {
		return Command{}, false
	}
	return t[at], true
}
