// Package api is what the supervisor reads and makes of the protocol with its console. What it only
// passes on is raw JSON here; supervisor/api has the same messages with a type for everything.
package api

import (
	"encoding/json"

	"bulkhead/workers/sdk/wire"
)

// MaxPrompt is the most bytes in one prompt.
const MaxPrompt = 2 << 20

// Request goes to the supervisor, with one field set. The first is Hello.
type Request struct {
	Hello *Hello `json:"hello,omitempty"`

	// Open starts or resumes the session. EventSession answers it.
	Open *Open `json:"open,omitempty"`
	// Prompt starts a turn in the open session. EventDone ends it.
	Prompt *string `json:"prompt,omitempty"`
	// Attach may go with Prompt. If one cannot be read, an EventError answers and no turn starts.
	Attach json.RawMessage `json:"attach,omitempty"`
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
	Undo json.RawMessage `json:"undo,omitempty"`

	// Configure reads the settings and keys again under these flags, between turns. EventSession answers it.
	Configure json.RawMessage `json:"configure,omitempty"`
	// Rename names the open session. EventSession answers it.
	Rename *string `json:"rename,omitempty"`
	// Status is answered by EventStatus, also during a turn.
	Status bool `json:"status,omitempty"`
	// Forget takes back the rule with this text. EventStatus answers it.
	Forget *string `json:"forget,omitempty"`
	// Outside is recorded, and answered by EventRecorded.
	Outside json.RawMessage `json:"outside,omitempty"`

	// Explain names a tool. EventExplanation answers it.
	Explain *string `json:"explain,omitempty"`
	// Diagnose is answered by EventDiagnosis, even where nothing works.
	Diagnose bool `json:"diagnose,omitempty"`
	// Trust is empty to ask about the project's settings, or their Hash to
	// trust exactly that content. EventProject answers it.
	Trust *string `json:"trust,omitempty"`
}

// Consult is a question for a worker. Package relayed has each service's arguments and answer; that of wire.ToolSide takes a SideAsk.
type Consult struct {
	ID      int             `json:"id"`
	Service string          `json:"service"`
	Args    json.RawMessage `json:"args"`
}

// Role is what a client may ask for. Each may do all that the ones before it may.
type Role uint8

// The roles.
const (
	// Caller sends prompts. A call that needs approval is refused.
	Caller Role = iota
	// Approver also answers approvals, for this session.
	Approver
	// Owner also saves rules, trusts settings and runs commands.
	Owner
)

// Hello introduces the client. It has no answer, and its faults are reported
// for the first request that they affect.
type Hello struct {
	// Build must be the supervisor's own wire.Build.
	Build string `json:"build"`
	Role  Role   `json:"role"`
	// Flags is the top layer of settings.
	Flags json.RawMessage `json:"flags"`
	// Place is filled in by the client.
	Place Place `json:"place"`
	// Debug has the supervisor log to its standard error, with secrets redacted.
	Debug bool `json:"debug,omitempty"`
}

// Place is where things are, as absolute paths, unless Fault says what could not be found.
type Place struct {
	// Workspace has no links in it; or it is HOST:DIR, if Remote. Chosen says that the user named it, and did not just start in it.
	Workspace      string
	Remote, Chosen bool
	// Config, State and Cache are Bulkhead's own, and may not exist yet. Home is what ~ stands for, and Base where relative paths start.
	Config, State, Cache, Home, Base, Fault string
	// User is the name of the account that runs Bulkhead.
	User string
}

// Open chooses the session: a new one, unless a field is set.
type Open struct {
	// Resume is a session's id.
	Resume string `json:"resume,omitempty"`
	// Continue asks for the workspace's latest session. The client finds it and sets Resume; without that it fails.
	Continue bool `json:"continue,omitempty"`
	// Recent is Continue if that session is under seven days old and not in use, and otherwise a new one.
	Recent bool `json:"recent,omitempty"`
	// Bare makes a session with no model, whose client sends Calls.
	Bare bool `json:"bare,omitempty"`
	// Fault is the client's word on why the session that was asked for cannot be had.
	Fault string `json:"fault,omitempty"`
	// Fork makes a new session with the history of the one that Resume names.
	Fork bool `json:"fork,omitempty"`
	// By is the console's word on whom it acts for, as in Answer.
	By string `json:"by,omitempty"`
}

// Choice is an answer to an approval.
type Choice string

// The choices. Session and Always put the approval's Rule in force.
const (
	Once    Choice = "once"
	Session Choice = "session"
	Always  Choice = "always"
	No      Choice = "no"
)

// Answer settles one approval.
type Answer struct {
	// Call is the ID of the call that was shown.
	Call   string `json:"call"`
	Choice Choice `json:"choice"`
	// Note goes to the model with a No. With a yes it is the answer to ask_user, or for exit_plan_mode the plan as the user edited it.
	Note string `json:"note,omitempty"`
	// By is the console's word on who answered, for the ledger. It is empty for the user at the terminal.
	By string `json:"by,omitempty"`
}
