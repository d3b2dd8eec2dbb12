package api

import (
	"encoding/json"

	"bulkhead/sandbox/terms"
	"bulkhead/workers/sdk/wire"
)

// EventType says which fields of an Event are set.
type EventType string

// The events of a session, which `run --output stream-json` prints as they are.
const (
	EventSession   EventType = "session"   // Session
	EventWarning   EventType = "warning"   // Text; lines after the first are hints
	EventRemote    EventType = "remote"    // Remote: at any time, also before EventSession
	EventText      EventType = "text"      // Text: a piece of the answer
	EventReasoning EventType = "reasoning" // Text: a piece of the reasoning
	EventRetry     EventType = "retry"     // Retry: the pieces since the last EventUsage are withdrawn
	EventUsage     EventType = "usage"     // Usage: one model answer is whole
	EventApproval  EventType = "approval"  // Call and Approval
	EventSettled   EventType = "settled"   // Call: an approval that is not for a tool call is over
	EventCall      EventType = "call"      // Call: it was decided
	EventProgress  EventType = "progress"  // Call, with only ID and Tool, and Text
	EventResult    EventType = "result"    // Call, with only ID and Tool, and Result
	EventMode      EventType = "mode"      // Text: the mode from now on
	EventBoard     EventType = "board"     // Board: the task list or the notes have changed
	EventNews      EventType = "news"      // News
	EventDone      EventType = "done"      // Done
	EventError     EventType = "error"     // Error: a request failed, and nothing more answers it
)

// The answers to other requests.
const (
	EventSandbox     EventType = "sandbox"     // Sandbox
	EventExec        EventType = "exec"        // Exec
	EventExplanation EventType = "explanation" // Plan, of which the client makes Explanation
	EventDiagnosis   EventType = "diagnosis"   // Diagnosis
	EventProject     EventType = "project"     // Project
	EventUndo        EventType = "undo"        // Undo
	EventStatus      EventType = "status"      // Status
	EventConsulted   EventType = "consulted"   // Consulted
	EventRecorded    EventType = "recorded"
)

// Event comes from the supervisor. A warning may come at any time.
type Event struct {
	Type     EventType    `json:"type"`
	Text     string       `json:"text,omitempty"`
	Session  *SessionInfo `json:"session,omitempty"`
	Retry    *wire.Retry  `json:"retry,omitempty"`
	Usage    *wire.Usage  `json:"usage,omitempty"`
	Call     *Call        `json:"call,omitempty"`
	Approval *Approval    `json:"approval,omitempty"`
	Result   *Result      `json:"result,omitempty"`
	Done     *Done        `json:"done,omitempty"`
	Error    *Error       `json:"error,omitempty"`

	// Agent is set on a subagent's usage and news, as in Call. Its text and reasoning are not sent.
	Agent string `json:"agent,omitempty"`
	// Board is a relayed.Board, and News a relayed.News.
	Board     json.RawMessage `json:"board,omitempty"`
	News      json.RawMessage `json:"news,omitempty"`
	Consulted *Consulted      `json:"consulted,omitempty"`

	Remote json.RawMessage `json:"remote,omitempty"`

	Sandbox   *terms.Isolation `json:"sandbox,omitempty"`
	Exec      *wire.ExecOut    `json:"exec,omitempty"`
	Plan      *Plan            `json:"plan,omitempty"`
	Diagnosis *Diagnosis       `json:"diagnosis,omitempty"`
	Project   *ProjectSettings `json:"project,omitempty"`
	Undo      json.RawMessage  `json:"undo,omitempty"`
	Status    *Status          `json:"status,omitempty"`
}

// SessionInfo describes the open session. A console must show a Sandbox that
// is below full strength, with its gaps, every time.
type SessionInfo struct {
	ID        string          `json:"id"`
	Name      string          `json:"name,omitempty"`
	Resumed   bool            `json:"resumed,omitempty"`
	Workspace string          `json:"workspace"`
	Profile   string          `json:"profile"`
	Provider  string          `json:"provider"`
	Model     string          `json:"model"`
	Sandbox   terms.Isolation `json:"sandbox"`
	// RemoteDir is the workspace's real path on a remote host. Workspace is then HOST:DIR, as Flags.Remote has it.
	RemoteDir string `json:"remote_dir,omitempty"`
	Mode      string `json:"mode,omitempty"`
	// SideJobs is what the user has the side model do.
	SideJobs []string `json:"side_jobs,omitempty"`
	// Audit is a trail.Settings, if any of those is set. The client acts on it.
	Audit json.RawMessage `json:"audit,omitempty"`
}

// Call is a tool call as the gate judged it, never the agent's account of it.
type Call struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Agent is the ID of the task call whose subagent made this one, if one did.
	Agent string `json:"agent,omitempty"`
	// Auto says that the agent added the call to the model's.
	Auto bool `json:"auto,omitempty"`
	// Args is the canonical form, which is what runs. It is absent if the arguments were broken.
	Args json.RawMessage `json:"args,omitempty"`
	// Change is what a write or an edit does.
	Change *wire.Change `json:"change,omitempty"`
	// Verdict is "allow" or "deny", or "ask" in an approval.
	Verdict string `json:"verdict,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Approval is a question about a call. Several may be open at once. An
// EventCall or EventSettled for the same call closes it, answered or not.
type Approval struct {
	// Rule says what the choices Session and Always would allow from now on.
	// It is empty where a rule of the settings asks every time. Both then count as Once.
	Rule string `json:"rule"`
	// Grant is what the call's worker will be able to touch. The client takes the values of its variables out.
	Grant *terms.Grant `json:"grant,omitempty"`
	// Access is set if the answer widens the sandbox.
	Access *Access `json:"access,omitempty"`
}

// Access is one thing beyond the sandbox, with one field set.
type Access struct {
	// Host is HOST or HOST:PORT.
	Host string `json:"host,omitempty"`
	// Read and Write are absolute paths.
	Read  string `json:"read,omitempty"`
	Write string `json:"write,omitempty"`
	// Show is a hidden file in the workspace, for commands alone.
	Show string `json:"show,omitempty"`
}

// Result is what the model is told of a call. Every EventCall is followed by one.
type Result struct {
	Text    string `json:"text"`
	IsError bool   `json:"is_error,omitempty"`
	Millis  int64  `json:"ms"`
	Images  int    `json:"image_count,omitempty"`
}

// Done ends a turn.
type Done struct {
	wire.Done
	// Usage is the turn's total.
	Usage wire.Usage `json:"usage"`
	// Refused counts the calls that needed an approval and did not get one.
	Refused int `json:"refused"`
	// Outcomes answers Request.Calls, in their order. The ledger has them as results.
	Outcomes []wire.Outcome `json:"outcomes,omitempty"`
	// Changes is a relayed.Changes. It is absent if the workspace is as it was.
	Changes *json.RawMessage `json:"changes,omitempty"`
}

// Consulted answers a Consult, with Data or an Error.
type Consulted struct {
	ID    int             `json:"id"`
	Data  json.RawMessage `json:"data,omitempty"`
	Error string          `json:"error,omitempty"`
}

// Error is a failure for a person to read. Lines after the first are hints.
type Error struct {
	Message string `json:"message"`
	// Usage says that the fault is in the flags or settings.
	Usage bool `json:"usage,omitempty"`
}

func (e *Error) Error() string { return e.Message }
