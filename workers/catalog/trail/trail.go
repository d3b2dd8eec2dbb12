// Package trail is the audit export's events and settings, as a console and the exporting worker share them. It is data only.
package trail

import (
	"encoding/json"
	"time"
)

// Version is the format of an Event.
const Version = 1

// Rejected is in the worker's error if the collector works, but will not have these events.
const Rejected = "the collector rejected"

// NotStarted begins the error that answers a turn which the administrator's policy held back. Its session goes on.
const NotStarted = "the turn did not start"

// Event stands for one record of a ledger. docs/audit.md describes it.
type Event struct {
	Version int    `json:"v"`
	Session string `json:"session"`
	Record  int    `json:"record"`
	// Head is the record's number and hash, as `audit verify --head` takes them.
	Head   string    `json:"head,omitempty"`
	Time   time.Time `json:"time"`
	Author string    `json:"author"`
	Agent  string    `json:"agent,omitempty"`
	Call   string    `json:"call,omitempty"`
	Kind   string    `json:"kind"`
	// Body is the record's, less its content unless that was asked for.
	Body json.RawMessage `json:"body"`
}

// Batch is what the worker is asked to deliver, with who sends it.
type Batch struct {
	Host, User, PublicKey string
	Events                []Event
}

// Settings say what becomes of a session's ledger.
type Settings struct {
	// URL is where its events are posted, if anywhere.
	URL string `json:"url,omitempty"`
	// Content adds prompts, answers, and what tools wrote and returned.
	Content bool `json:"content,omitempty"`
	// RequiredBy names the policy under which no turn starts until the collector has all before it.
	RequiredBy    string `json:"required_by,omitempty"`
	RetentionDays int    `json:"retention_days,omitempty"`
}
