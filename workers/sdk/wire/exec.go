package wire

import "encoding/json"

// ExecIn goes to the shell's worker to run the user's own command: first Start,
// then any of the rest. After Stdin, no more is sent until an ExecOut has Taken,
// so a command that does not read never holds up a signal.
type ExecIn struct {
	Start *ExecStart `json:"start,omitempty"`
	Stdin []byte     `json:"stdin,omitempty"`
	EOF   bool       `json:"eof,omitempty"`
	// Resize is a relayed.Size.
	Resize json.RawMessage `json:"resize,omitempty"`
	// Signal is a name such as "SIGINT", for the command's process group.
	Signal string `json:"signal,omitempty"`
}

// ExecStart is the command. No shell parses it.
type ExecStart struct {
	Argv []string `json:"argv"`
	// Dir is the working folder; the workspace if empty.
	Dir string `json:"dir,omitempty"`
	// Terminal, if set, is a relayed.Terminal. It gives the command a terminal that is made inside the sandbox.
	Terminal json.RawMessage `json:"terminal,omitempty"`
}

// ExecOut comes back from the command. The last one has Exit.
type ExecOut struct {
	Stdout []byte `json:"stdout,omitempty"`
	Stderr []byte `json:"stderr,omitempty"`
	Screen []byte `json:"screen,omitempty"`
	Taken  bool   `json:"taken,omitempty"`
	// Hints is a list of relayed.Hint.
	Hints json.RawMessage `json:"hints,omitempty"`
	// Exit is the status as a shell gives it: 128 plus the number of a signal,
	// 127 for a command that was not found, 126 for one that could not run.
	Exit *int `json:"exit,omitempty"`
}

// Bulk is the field that travels beside the JSON between a worker and the supervisor.
func (in *ExecIn) Bulk() *[]byte { return &in.Stdin }

// Bulk is as for ExecIn.
func (out *ExecOut) Bulk() *[]byte { return &out.Stdout }
