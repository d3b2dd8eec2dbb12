package api

import (
	"encoding/json"

	"bulkhead/sandbox"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// Event comes from the supervisor. A warning may come at any time.
// ../internal/api/event.go says which fields each type has, and describes them.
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

	Remote *sandbox.RemoteNews `json:"remote,omitempty"`

	Sandbox *sandbox.Isolation `json:"sandbox,omitempty"`
	Exec    *wire.ExecOut      `json:"exec,omitempty"`
	// The client makes Explanation out of Plan.
	Plan        *Plan            `json:"plan,omitempty"`
	Explanation *Explanation     `json:"explanation,omitempty"`
	Diagnosis   *Diagnosis       `json:"diagnosis,omitempty"`
	Project     *ProjectSettings `json:"project,omitempty"`
	Undo        *UndoReport      `json:"undo,omitempty"`
	Status      *Status          `json:"status,omitempty"`
	Files       *relayed.Listing `json:"files,omitempty"`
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
	// Changes is absent if the workspace is as it was.
	Changes *Changes `json:"changes,omitempty"`
}

// Explanation is how a call to one tool would be judged, and what its worker gets.
type Explanation struct {
	Tool    string   `json:"tool"`
	Worker  string   `json:"worker"`
	Effects []string `json:"effects"`
	Profile string   `json:"profile"`
	Verdict string   `json:"verdict"`
	Reason  string   `json:"reason"`
	// Rules lists the rules that concern it, each after its verdict.
	Rules []string `json:"rules,omitempty"`
	// Together reports whether it runs beside other calls.
	Together bool              `json:"together"`
	Sandbox  sandbox.Isolation `json:"sandbox"`
	// Grant has names but no values for the variables that --allow-env passes.
	Grant sandbox.Grant `json:"grant"`
	// Relayed names what the supervisor connects the worker to, beside its grant. The console fills it in.
	Relayed []string `json:"relayed,omitempty"`
}
