package agent

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"bulkhead/workers/agent/internal/prompt"
	"bulkhead/workers/agent/internal/provider"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// recordVersion 1 had only epochs and answers.
const recordVersion = 2

// record is the body of a wire.Record, and a stored format: testdata holds a
// sample of each version. It has one of its parts, except that a compaction comes with its epoch.
type record struct {
	Version int              `json:"v"`
	Epoch   *epoch           `json:"epoch,omitempty"`
	Answer  *provider.Answer `json:"answer,omitempty"`
	// Counted goes with an answer: the tokens in its request.
	Counted    int64       `json:"counted,omitempty"`
	Note       *note       `json:"note,omitempty"`
	Compaction *compaction `json:"compaction,omitempty"`
	// NoImages goes with an epoch, which drops the images before it.
	NoImages bool `json:"no_images,omitempty"`
	// Goal is the user's order, and Judged what a request made of it.
	Goal   *relayed.Goal `json:"goal,omitempty"`
	Judged *relayed.Goal `json:"judged,omitempty"`
}

// note is something that Bulkhead said to the model, in the very words.
type note struct {
	Kind noteKind `json:"kind"`
	Text string   `json:"text"`
	Told told     `json:"told,omitzero"`
}

type noteKind string

const (
	noteState  noteKind = "state"  // what has changed, which is then Told
	noteHooks  noteKind = "hooks"  // what hooks had to say
	noteNudge  noteKind = "nudge"  // a guard's warning, which is added to the latest result
	noteFinish noteKind = "finish" // a send-back by the finish check
	noteGoal   noteKind = "goal"   // a send-back to the standing goal
)

// told is what the model knows of what changes.
type told struct {
	Mode string `json:"mode,omitempty"`
	Goal string `json:"goal,omitempty"`
	// forgotten says that a compaction has dropped the board.
	forgotten bool
}

// compaction puts Text in place of all but the last Keep entries, whose results it cuts to Clip bytes if that is set.
type compaction struct {
	Text string `json:"text"`
	Keep int    `json:"keep,omitempty"`
	Clip int    `json:"clip,omitempty"`
	// Asked and Summary are what Text was made of, for the next compaction.
	Asked   []string `json:"asked,omitempty"`
	Summary string   `json:"summary"`
	Ordered bool     `json:"ordered,omitempty"`
}

// epoch holds the start of every request until the next epoch, so that a later
// date or a later release's prompt does not change it.
type epoch struct {
	Fingerprint string       `json:"fingerprint"`
	Model       wire.Model   `json:"model"`
	CacheKey    string       `json:"cache_key"`
	System      string       `json:"system"`
	Tools       []storedTool `json:"tools"`
}

// storedTool has its schema as a string, which no store will re-encode.
type storedTool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Schema      string `json:"schema"`
}

func newEpoch(setup wire.Setup) *epoch {
	session := sha256.Sum256([]byte(setup.Session))
	e := &epoch{Fingerprint: fingerprint(setup), Model: setup.Model, System: prompt.System(setup),
		CacheKey: fmt.Sprintf("bulkhead-%x", session[:16])}
	for _, tool := range setup.Tools {
		e.Tools = append(e.Tools, storedTool{tool.Name, tool.Description, string(tool.Schema)})
	}
	return e
}

// fingerprint covers what a new epoch is needed for.
func fingerprint(setup wire.Setup) string {
	hash, model := sha256.New(), setup.Model
	fmt.Fprintf(hash, "%q %q %q %q %d %t\n", model.Provider, model.Protocol, model.ID, model.Reasoning, model.MaxOutputTokens, model.EchoReasoning)
	fmt.Fprintf(hash, "%q %q %t %q\n", setup.Workspace, setup.OS, setup.Sandboxed, setup.Instructions)
	for _, tool := range setup.Tools {
		fmt.Fprintf(hash, "%q %q %q\n", tool.Name, tool.Description, string(tool.Schema))
	}
	if role := cmp.Or(setup.Role, &wire.Role{}); len(setup.Briefing) > 0 || setup.Memory != "" || setup.Role != nil {
		fmt.Fprintf(hash, "%q %q %q %q\n", string(setup.Briefing), setup.Memory, role.Name, role.Instructions)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (e *epoch) tools() []wire.ToolSpec {
	tools := make([]wire.ToolSpec, len(e.Tools))
	for i, tool := range e.Tools {
		tools[i] = wire.ToolSpec{Name: tool.Name, Description: tool.Description, Schema: []byte(tool.Schema)}
	}
	return tools
}

func (r record) encode() json.RawMessage {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(r) // it holds strings, whole numbers and a price that came as JSON
	return bytes.TrimSpace(data.Bytes())
}

func decodeRecord(body json.RawMessage) (record, error) {
	var r record
	err := decodeStored(body, &r)
	if r.Version > recordVersion {
		return r, fmt.Errorf("this session was saved by a newer Bulkhead (record version %d)\nUpgrade, or start a new session.", r.Version)
	}
	if err == nil {
		err = r.check()
	}
	if err != nil {
		return r, fmt.Errorf("this session's history cannot be read: %w\nStart a new session.", err)
	}
	return r, nil
}

func (r record) check() error {
	parts := 0
	for _, has := range []bool{r.Epoch != nil, r.Answer != nil, r.Note != nil, r.Goal != nil, r.Judged != nil} {
		if has {
			parts++
		}
	}
	if r.Version < 1 || parts != 1 || (r.Compaction != nil || r.NoImages) && r.Epoch == nil {
		return errors.New("a record is of no known kind")
	}
	if r.Epoch != nil {
		for _, tool := range r.Epoch.Tools {
			if !json.Valid([]byte(tool.Schema)) {
				return fmt.Errorf("the schema of %q is not JSON", tool.Name)
			}
		}
	}
	return nil
}
