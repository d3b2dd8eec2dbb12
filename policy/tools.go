package policy

import "fmt"

// Row is what one worker is declared to do. Its effects decide asking and
// scheduling, and cap its grant. A worker never declares its own.
type Row struct {
	// Worker names the process that serves the row. It is empty for a tool that
	// the supervisor answers itself, by asking the user.
	Worker  string
	Effects Effects
	Extras  Extras
	// Previewed calls change one file, and run only as Inspector described.
	Previewed bool
	// Joins says that the call goes to the shell that is running, and starts none.
	Joins bool
}

// Extras is a set of fixed additions to a grant, which no effect gives.
type Extras uint8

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
)

// Has reports whether the set holds all of those.
func (e Extras) Has(those Extras) bool { return e&those == those }

// Agent is the row of the agent loop, which gets nothing.
func Agent() Row { return Row{Worker: "agent"} }

// Shell is the row of the worker that runs commands.
func Shell() Row {
	return Row{Worker: "shell", Effects: ReadFs | WriteFs | Net | Exec, Extras: Scratch}
}

// Inspector reads the workspace for the supervisor: project files, and previews
// of edits. No model can call it, nor any of the four rows below.
func Inspector() Row { return Row{Worker: "inspect", Effects: ReadFs} }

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

// Internal lists the rows that no model can call.
func Internal() []Row {
	return []Row{Agent(), Inspector(), Warden(), Checkpoints(), Applier(), Signer()}
}

// Tool returns the row of a tool that a model can call.
func Tool(name string) (Row, bool) {
	switch name {
	case "read", "grep":
		return Row{Worker: name, Effects: ReadFs, Extras: Scratch}, true
	case "list_dir", "glob":
		return Row{Worker: name, Effects: ReadFs}, true
	case "write", "edit", "multi_edit":
		return Row{Worker: name, Effects: ReadFs | WriteFs, Previewed: true}, true
	case "bash", "terminal", "job_input", "git_commit":
		return Shell(), true
	case "job_output", "job_stop":
		return Row{Worker: Shell().Worker, Effects: ReadFs, Joins: true}, true
	case "git_status", "git_diff", "git_log":
		return Row{Worker: name, Effects: ReadFs, Extras: Programs | History}, true
	case "web_fetch", "web_search":
		return Row{Worker: name, Effects: Net}, true
	case "todo":
		return Row{Worker: name}, true
	case "request_access":
		return Row{}, true
	}
	return Row{}, false
}

// DecideTool is Decide for a named tool. An unknown tool is denied.
func DecideTool(p Profile, name string) Decision {
	row, ok := Tool(name)
	switch {
	case !ok:
		return Decision{Deny, fmt.Sprintf("there is no tool named %.64q", name)}
	case row.Worker == "":
		return Decision{Ask, "only you can widen the sandbox"}
	}
	return Decide(p, row.Effects)
}
