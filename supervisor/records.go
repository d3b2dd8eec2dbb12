package supervisor

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"bulkhead/supervisor/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/sdk/wire"
)

// The kinds of record, and their bodies. docs/ledger.md describes them; a
// released one may gain fields, and may never lose or change one.
const (
	kindOpen     ledger.Kind = "open"     // openRecord
	kindPrompt   ledger.Kind = "prompt"   // promptRecord
	kindMessage  ledger.Kind = "message"  // messageRecord
	kindCall     ledger.Kind = "call"     // callRecord
	kindResult   ledger.Kind = "result"   // resultRecord
	kindRename   ledger.Kind = "rename"   // promptRecord, with the name as its text
	kindDone     ledger.Kind = "done"     // api.Done
	kindOrder    ledger.Kind = "order"    // the user's relayed.Order
	kindNews     ledger.Kind = "news"     // the agent's relayed.News
	kindBoard    ledger.Kind = "board"    // relayed.Board, after each change
	kindMode     ledger.Kind = "mode"     // promptRecord, with the mode as its text
	kindWorktree ledger.Kind = "worktree" // promptRecord, with the name of the agent's worktree as its text, or none
)

// openRecord begins the session, and each resumption of it.
type openRecord struct {
	api.SessionInfo
	Build      string   `json:"build"`
	AllowRead  []string `json:"allow_read,omitempty"`
	AllowWrite []string `json:"allow_write,omitempty"`
	AllowEnv   []string `json:"allow_env,omitempty"`
	AllowHost  []string `json:"allow_host,omitempty"`
	// Command is the user's own, in a ledger that has no conversation.
	Command []string `json:"command,omitempty"`
	// Parent is the session whose records follow, in a fork's first record.
	Parent ledger.ID `json:"parent,omitempty"`
	// SetAside names the file that holds a last record that a crash cut short.
	SetAside string `json:"set_aside,omitempty"`
}

type promptRecord struct {
	Text     string          `json:"text"`
	Attached []wire.Attached `json:"attached,omitempty"`
}

type messageRecord struct {
	// Message is the agent's own, and is not parsed here.
	Message json.RawMessage `json:"message"`
	Usage   *wire.Usage     `json:"usage,omitempty"`
}

// callRecord is a decision. It is written before the call starts.
type callRecord struct {
	api.Call
	Ref string `json:"ref"`
	// Answer is the user's, if the user was asked.
	Answer api.Choice `json:"answer,omitempty"`
}

type resultRecord struct {
	wire.Outcome
	Seen   *wire.FileHash `json:"seen,omitempty"`
	Millis int64          `json:"ms"`
}

func bodyOf[T any](r ledger.Record) (T, error) {
	var body T
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return body, fmt.Errorf("record %d is not a %s record: %w", r.Seq, r.Kind, err)
	}
	return body, nil
}

// seenMember parts a result's body, unparsed, into its outcome and the file that it saw.
// No string can hold it, since its quotes would be escaped there.
const seenMember = `,"seen":`

// replay returns what the agent needs of one record, if anything, as the JSON of a wire.AgentIn.
func replay(r ledger.Record) ([]byte, error) {
	var in wire.AgentIn
	switch r.Kind {
	case kindPrompt:
		body, err := bodyOf[promptRecord](r)
		if err != nil {
			return nil, err
		}
		in.Prompt, in.Attached = &body.Text, body.Attached
	case kindMessage:
		return r.Body, nil
	case kindResult:
		outcome, _, _ := bytes.Cut(bytes.TrimSuffix(r.Body, []byte("}")), []byte(seenMember))
		return slices.Concat([]byte(`{"outcome":`), outcome, []byte("}}")), nil
	default:
		return nil, nil
	}
	return ledger.Marshal(in)
}
