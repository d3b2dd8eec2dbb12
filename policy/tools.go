package policy

import (
	"slices"
)

// Row is what one worker is declared to do. Its effects decide asking and
// scheduling, and cap its grant. A worker never declares its own.
type Row struct {
	// Worker names the process that serves the row. It is empty for a tool that
	// the supervisor answers itself.
	Worker  string
	Effects Effects
	Extras  Extras
	// Previewed calls change one file, and run only as Inspector described.
	Previewed bool
	// Joins says that the call goes to the shell that is running, and starts none.
	Joins bool
	// Asks says that the call is a question, which only the user can answer.
	Asks bool
}

// Extras is a set of fixed additions to a grant, which no effect gives.
type Extras uint16

// The extras.
const (
	// Scratch is the session's folder of saved output: writable for a row that writes, otherwise read-only.
	Scratch Extras = 1 << iota
	// Programs lets the worker run the system's programs, which it sees read-only.
	Programs
	// Data is a writable folder that no other worker sees, and that outlives the session.
	Data
	// History is the workspace's repositories, read-only, wherever they lie.
	History
	// Repositories is those repositories, writable, with no work tree.
	Repositories
	// SigningKey is what the user's git needs to sign.
	SigningKey
	// Library is the user's own skills, roles and hooks, read-only.
	Library
	// Documents is the folders that the user has named for the index, read-only.
	Documents
	// Stored is the store's folder in place of all that the effects would give.
	Stored
	// Trees is the folder in which Bulkhead keeps its git worktrees, writable.
	Trees
	// Apart runs programs away from the shell: with the toolchains, a home of its own, and only what its other effects give.
	Apart
	// Named is the paths and hosts that the user's settings name for the worker, in place of the workspace and the host rules.
	Named
	// Trace lets the worker debug its own children.
	Trace
	// Here keeps the worker on the user's machine when the workspace is remote.
	Here
)

// Has reports whether the set holds all of those.
func (e Extras) Has(those Extras) bool { return e&those == those }

// Agent is the row of the agent loop, which gets nothing.
func Agent() Row { return Row{Worker: "agent"} }

// Shell is the row of the worker that runs commands.
func Shell() Row {
	return Row{Worker: "shell", Effects: ReadFs | WriteFs | Net | Exec, Extras: Scratch | Library}
}

// Inspector reads the workspace for the supervisor: project files, and previews
// of edits. No model can call it, nor any other of Internal.
func Inspector() Row { return Row{Worker: "inspect", Effects: ReadFs, Extras: Library} }

// Warden finds the files to hide, and sets aside what a command left for the user's git to run.
func Warden() Row {
	return Row{Worker: "warden", Effects: ReadFs | WriteFs, Extras: Data | History | Scratch}
}

// Checkpoints saves and restores the workspace.
func Checkpoints() Row {
	return Row{Worker: "checkpoint", Effects: ReadFs | WriteFs, Extras: Data | History}
}

// Applier puts the values that the shell's git made into the user's repositories.
func Applier() Row { return Row{Worker: "git_apply", Extras: Programs | Data | Repositories} }

// Signer signs git objects, and nothing else.
func Signer() Row { return Row{Worker: "git_sign", Extras: Programs | SigningKey} }

// Side is the row of the loop's program when it asks the side model. It gets nothing.
func Side() Row { return Row{Worker: "side"} }

// Board keeps the task list and the notes that a session's agents share.
func Board() Row { return Row{Worker: "board"} }

// Hook runs the hooks that change nothing, apart from the model's commands.
func Hook() Row { return Row{Worker: "hook", Effects: ReadFs, Extras: Programs | Library} }

// Store holds memory and the search indexes.
func Store() Row { return Row{Worker: "store", Extras: Stored} }

// Crawler reads what the store indexes.
func Crawler() Row { return Row{Worker: "crawl", Effects: ReadFs, Extras: Documents} }

// Worktrees adds and removes git worktrees.
func Worktrees() Row { return Row{Worker: "worktree", Extras: Programs | Data | Repositories | Trees} }

// LanguageServers runs them, and can change nothing.
func LanguageServers() Row { return Row{Worker: "lsp", Effects: ReadFs | Exec, Extras: Apart} }

// Internal lists the rows that no model can call.
func Internal() []Row {
	return []Row{Agent(), Inspector(), Warden(), Checkpoints(), Applier(), Signer(), Side(), Hook(), Store(), Crawler(), Worktrees()}
}

// Tool returns the row of a tool that a model can call.
func Tool(name string) (Row, bool) {
	switch name {
	case "read", "grep":
		return Row{Worker: name, Effects: ReadFs, Extras: Scratch | Library}, true
	case "list_dir", "glob", "skill":
		return Row{Worker: name, Effects: ReadFs, Extras: Library}, true
	case "find_definition", "notebook_read", "instructions":
		return Row{Worker: name, Effects: ReadFs}, true
	case "write", "edit", "multi_edit", "notebook_edit":
		return Row{Worker: name, Effects: ReadFs | WriteFs, Previewed: true}, true
	case "bash", "terminal", "job_input", "git_commit", "diagnostics":
		return Shell(), true
	case "job_output", "job_stop":
		return Row{Worker: Shell().Worker, Effects: ReadFs, Joins: true}, true
	case "git_status", "git_diff", "git_log":
		return Row{Worker: name, Effects: ReadFs, Extras: Programs | History}, true
	case "web_fetch", "web_search":
		return Row{Worker: name, Effects: Net}, true
	case "read_memory", "knowledge_search":
		return Row{Worker: Store().Worker, Effects: ReadFs, Extras: Stored}, true
	case "remember", "forget", "wipe_memory":
		return Row{Worker: Store().Worker, Effects: WriteFs, Extras: Stored}, true
	case "lsp":
		return LanguageServers(), true
	case "lsp_rename":
		return Row{Worker: name, Effects: ReadFs | WriteFs | Exec, Extras: Apart}, true
	case "debug":
		return Row{Worker: name, Effects: ReadFs | WriteFs | Exec, Extras: Apart | Trace}, true
	case "browser":
		return Row{Worker: name, Effects: Net | Exec, Extras: Apart}, true
	case "todo", "note":
		return Board(), true
	case "config":
		return Row{Worker: name}, true
	case "task", "enter_plan_mode":
		return Row{}, true
	case "enter_worktree", "exit_worktree":
		return Row{Effects: ReadFs | WriteFs}, true
	case "request_access", "ask_user", "exit_plan_mode":
		return Row{Asks: true}, true
	}
	return Row{}, false
}

// Decide is the matrix's answer for a call to a tool of this row.
func (r Row) Decide(p Profile, tool string) Decision {
	if tool == "request_access" {
		return Decision{Ask, "only you can widen the sandbox"}
	} else if r.Asks {
		return Decision{Ask, "only you can answer it"}
	} else if r.Extras.Has(Stored) && r.Effects.Has(WriteFs) && p == ProfileWrite {
		return Decision{Ask, "every profile asks before memory changes"}
	}
	return Decide(p, r.Effects)
}

// Lookup is Tool, and also finds a row of Internal by its worker's name.
func Lookup(name string) (Row, bool) {
	if at := slices.IndexFunc(Internal(), func(r Row) bool { return r.Worker == name }); at >= 0 {
		return Internal()[at], true
	}
	return Tool(name)
}
