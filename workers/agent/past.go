package agent

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bulkhead/workers/sdk/wire"
)

// decodeStored reads what the ledger kept, several times faster than encoding/json would.
func decodeStored[T any](data []byte, into *T) error {
	return json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// pastRecord is a line of wire.AgentIn.Past: what the agent needs of a record's body, under its kind.
type pastRecord struct {
	Prompt *struct {
		Text     string          `json:"text"`
		Attached []wire.Attached `json:"attached"`
	} `json:"prompt"`
	// Message has the agent's own record, in the member that wire.AgentIn has for it.
	Message wire.AgentIn  `json:"message"`
	Result  *wire.Outcome `json:"result"`
}

// asSent is the message that would have brought the same to a running agent.
func (p pastRecord) asSent() wire.AgentIn {
	if p.Prompt != nil {
		return wire.AgentIn{Prompt: &p.Prompt.Text, Attached: p.Prompt.Attached}
	}
	return wire.AgentIn{Message: p.Message.Message, Outcome: p.Result}
}

// catchUp absorbs a batch of the session so far, and encodes what it can of the next request.
func (s *session) catchUp(past []byte) {
	for line := range bytes.Lines(past) {
		if len(line) <= len("\n") || s.unreadable != nil {
			continue
		}
		var one pastRecord
		if err := decodeStored(line, &one); err != nil {
			s.unreadable = fmt.Errorf("this session's history cannot be read: %w\nStart a new session.", err)
			return
		}
		s.absorb(one.asSent())
	}
	if h := &s.history; h.epoch != nil && h.epoch.Fingerprint == s.fingerprint {
		// The latest answer's outcomes may be in the next batch.
		settled := len(h.entries) - 1
		for settled > 0 && h.entries[settled].answer == nil {
			settled--
		}
		_, _ = h.encode(s.info, settled) // the request meets the same fault, and reports it
	}
}
