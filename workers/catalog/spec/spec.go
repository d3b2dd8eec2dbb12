// Package spec is what the supervisor knows of the built-in tools: the catalog
// written out as data, in tools.json. After a change to the catalog, rewrite
// that with: go test ./workers/catalog -update
package spec

import (
	_ "embed"
	"encoding/json"
	"sync"
)

//go:embed tools.json
var written []byte

// Tool is one entry of the catalog.
type Tool struct {
	Name, Set string
	Budget    Budget
	// Settings names those that its worker is given.
	Settings []string `json:",omitempty"`
	// Auto lets the agent call it by itself, and Unlisted keeps it from the model.
	Auto, Unlisted bool `json:",omitempty"`
	Description    string
	// Schema is the JSON Schema of its arguments.
	Schema json.RawMessage
}

// The limits on a bash call's time, in seconds.
const (
	BashDefaultTimeout = 120
	BashMaxTimeout     = 3600
)

// MaxOffer is the most bytes in which an MCP server or a plugin describes its tools.
const MaxOffer = 512 << 10

// Args are the arguments that the gate reads, of whichever tool has them.
type Args struct {
	Command string  `json:"command"`
	Timeout float64 `json:"timeout"`
	URL     string  `json:"url"`
	Host    string  `json:"host"`
	Path    string  `json:"path"`
	Write   bool    `json:"write"`
	Plan    string  `json:"plan"`
	Prompt  string  `json:"prompt"`
	Role    string  `json:"role"`

	Worktree bool   `json:"worktree"`
	Name     string `json:"name"`
	Remove   bool   `json:"remove"`
}

var tools = sync.OnceValue(func() (all []Tool) {
	if json.Unmarshal(written, &all) != nil {
		return nil // every call is then denied
	}
	return all
})

// Tools lists the tools in the order in which the model sees them. Nothing may change its result.
func Tools() []Tool { return tools() }
