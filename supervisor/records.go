package supervisor

import (
	"encoding/json"
	"fmt"

	"bulkhead/supervisor/internal/api"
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
	kindAnswer   ledger.Kind = "answer"   // answerRecord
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
	User       string   `json:"user,omitempty"`
	By         string   `json:"by,omitempty"`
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

// answerRecord is the user's answer, before it takes effect. Rule is what one for the session, or for always, puts in force.
type answerRecord struct {
	api.Answer
	Tool string `json:"tool"`
	Rule string `json:"rule,omitempty"`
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

// replay returns a record of the conversation as a line of wire.AgentIn.Past, and nothing for any other.
func replay(r ledger.Record) []byte {
	if r.Kind != kindPrompt && r.Kind != kindMessage && r.Kind != kindResult {
		return nil
	}
	return fmt.Appendf(nil, "{%q:%s}\n", r.Kind, r.Body)
}
