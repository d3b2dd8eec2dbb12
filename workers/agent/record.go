package agent

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"bulkhead/workers/agent/internal/prompt"
	"bulkhead/workers/agent/internal/provider"
	"bulkhead/workers/sdk/wire"
)

const recordVersion = 1

// record is the body of a wire.Record, and a stored format: testdata holds a
// sample. It has either an epoch or an answer.
type record struct {
	Version int              `json:"v"`
	Epoch   *epoch           `json:"epoch,omitempty"`
	Answer  *provider.Answer `json:"answer,omitempty"`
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
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (e *epoch) tools() []wire.ToolSpec {
	tools := make([]wire.ToolSpec, len(e.Tools))
	for i, tool := range e.Tools {
		tools[i] = wire.ToolSpec{Name: tool.Name, Description: tool.Description, Schema: []byte(tool.Schema)}
	}
	return tools
}

func (r record) encode() (json.RawMessage, error) {
	r.Version = recordVersion
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(r)
	return bytes.TrimSpace(data.Bytes()), err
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
	if r.Version != recordVersion || (r.Epoch == nil) == (r.Answer == nil) {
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
