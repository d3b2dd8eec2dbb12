package policy

import "fmt"

// Row is what one worker is declared to do. Its effects decide asking and
// scheduling, and cap its grant. A worker never declares its own.
type Row struct {
	// Worker names the process that serves the row.
	Worker  string
	Effects Effects
	// Scratch adds the session's folder of saved output: writable under Exec,
	// otherwise read-only.
	Scratch bool
	// Previewed calls change one file, and run only as Inspector described.
	Previewed bool
}

// Agent is the row of the agent loop, which gets nothing.
func Agent() Row { return Row{Worker: "agent"} }

// Inspector is the row of the worker that reads the workspace for the
// supervisor: project files, and previews of edits. A model cannot call it.
func Inspector() Row { return Row{Worker: "inspect", Effects: ReadFs} }

// Tool returns the row of a tool that a model can call.
func Tool(name string) (Row, bool) {
	switch name {
	case "read", "grep":
		return Row{Worker: name, Effects: ReadFs, Scratch: true}, true
	case "list_dir", "glob":
		return Row{Worker: name, Effects: ReadFs}, true
	case "write", "edit", "multi_edit":
		return Row{Worker: name, Effects: ReadFs | WriteFs, Previewed: true}, true
	case "bash":
		return Row{Worker: "shell", Effects: ReadFs | WriteFs | Exec, Scratch: true}, true
	}
	return Row{}, false
}

// DecideTool is Decide for a named tool. An unknown tool is denied.
func DecideTool(p Profile, name string) Decision {
	row, ok := Tool(name)
	if !ok {
		return Decision{Deny, fmt.Sprintf("there is no tool named %.64q", name)}
	}
	return Decide(p, row.Effects)
}
