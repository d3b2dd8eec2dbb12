// Package api is the protocol between a console and its supervisor: one JSON
// object a line, on the supervisor's standard input and output. Text in an event
// may come from a model or a file, so a console must show it as text.
//
// This is the console's view, with a type for everything. The supervisor links only
// ../internal/api, in which what it passes on unread is raw JSON.
package api

import (
	"encoding/json"

	"bulkhead/supervisor/internal/api"
	"bulkhead/workers/sdk/wire"
)

// MaxPrompt is the most bytes in one prompt.
const MaxPrompt = api.MaxPrompt

// Request goes to the supervisor, with one field set. The first is Hello.
type Request struct {
	Hello *Hello `json:"hello,omitempty"`

	// Open starts or resumes the session. EventSession answers it.
	Open *Open `json:"open,omitempty"`
	// Prompt starts a turn in the open session. EventDone ends it.
	Prompt *string `json:"prompt,omitempty"`
	// Attach may go with Prompt. If one cannot be read, an EventError answers and no turn starts.
	Attach []Attachment `json:"attach,omitempty"`
	// Order is a relayed.Order. It goes with Prompt, or starts a turn of its own.
	Order json.RawMessage `json:"order,omitempty"`
	// Calls takes the place of Prompt in a bare session. EventDone has their outcomes.
	Calls []wire.Request `json:"calls,omitempty"`
	// Mode changes the open session's, also during a turn. EventMode answers it.
	Mode string `json:"mode,omitempty"`
	// Consult needs no Open, and holds nothing up. EventConsulted answers it.
	Consult *Consult `json:"consult,omitempty"`
	// Answer replies to an EventApproval.
	Answer *Answer `json:"answer,omitempty"`
	// Interrupt ends the turn at once.
	Interrupt bool `json:"interrupt,omitempty"`
	// Exec runs the user's own command in the shell's sandbox, and needs no Open.
	// An EventSandbox comes first, and then EventExec until one has Exit. In a session
	// it is recorded, and runs only between turns. Interrupt kills it, with status 130.
	Exec *wire.ExecIn `json:"exec,omitempty"`
	// Undo lists or restores checkpoints, and needs no Open. EventUndo answers it.
	Undo *Undo `json:"undo,omitempty"`

	// Configure reads the settings and keys again under these flags, between turns. The workspace stays. EventSession answers it.
	Configure *Flags `json:"configure,omitempty"`
	// Rename names the open session. EventSession answers it.
	Rename *string `json:"rename,omitempty"`
	// Status is answered by EventStatus, also during a turn.
	Status bool `json:"status,omitempty"`
	// Forget takes back the rule with this text. EventStatus answers it.
	Forget *string `json:"forget,omitempty"`
	// Files asks for the workspace's files and the project's commands. EventFiles answers it, also during a turn.
	Files bool `json:"files,omitempty"`
	// Outside is recorded, and answered by EventRecorded.
	Outside *Outside `json:"outside,omitempty"`

	// Explain names a tool. EventExplanation answers it.
	Explain *string `json:"explain,omitempty"`
	// Diagnose is answered by EventDiagnosis, even where nothing works.
	Diagnose bool `json:"diagnose,omitempty"`
	// Trust is empty to ask about the project's settings, or their Hash to
	// trust exactly that content. EventProject answers it.
	Trust *string `json:"trust,omitempty"`
}

// Hello introduces the client. It has no answer, and its faults are reported
// for the first request that they affect.
type Hello struct {
	// Build must be the supervisor's own wire.Build.
	Build string `json:"build"`
	Role  Role   `json:"role"`
	Flags Flags  `json:"flags"`
	// Place is filled in by the client.
	Place Place `json:"place"`
	// Debug has the supervisor log to its standard error, with secrets redacted.
	Debug bool `json:"debug,omitempty"`
}

// Outside is a command that the user runs with no sandbox. It is recorded before it starts, and again with Exit.
type Outside struct {
	Command string `json:"command"`
	Exit    *int   `json:"exit,omitempty"`
}
