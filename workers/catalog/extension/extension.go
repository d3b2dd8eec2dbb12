// Package extension is the settings of MCP servers and plugins, and what their workers say to a console. It is data only.
package extension

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"bulkhead/workers/sdk/wire"
)

// What the names of their workers begin with.
const (
	MCP    = "mcp__"
	Plugin = "plugin__"
)

// MaxProgram is the most bytes of a plugin's program.
const MaxProgram = 256 << 20

// The values of Settings.Runs.
const (
	Here        = "here"
	AtWorkspace = "workspace"
)

// Settings is one [mcp.NAME] or [plugins.NAME], under the keys that it is written with.
type Settings struct {
	Command []string `json:"command,omitempty"`
	SHA256  string   `json:"sha256,omitempty"`
	// Read and Write are as they were written: a relative path starts at the workspace.
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
	Hosts []string `json:"hosts,omitempty"`
	// Env has plain values, and Secrets names variables.
	Env     map[string]string `json:"env,omitempty"`
	Secrets []string          `json:"secrets,omitempty"`
	Runs    string            `json:"runs,omitempty"`

	URL string `json:"url,omitempty"`
	// Transport is "http" or "sse". With none, they are tried in that order.
	Transport  string            `json:"transport,omitempty"`
	Headers    map[string]string `json:"headers,omitempty"`
	KeyEnv     string            `json:"key_env,omitempty"`
	AuthHeader string            `json:"auth_header,omitempty"`
	AuthPrefix string            `json:"auth_prefix,omitempty"`

	// Effects is nil if none are given, which is not the same as an empty list.
	Effects []string `json:"effects,omitzero"`
	// Timeout is in seconds.
	Timeout  int  `json:"timeout,omitempty"`
	Disabled bool `json:"disabled,omitempty"`
}

// Setup is wire.Start.Setup. It has no header.
type Setup struct {
	Name string `json:"name"`
	Settings
	// Guarded says that it holds a secret, and so must run nothing that it finds in the workspace.
	Guarded bool `json:"guarded,omitempty"`
	// Keyed says that it surely does, and so must not itself lie there.
	Keyed bool `json:"keyed,omitempty"`
}

// WorkspaceWord stands for the workspace's path in a command or a variable's value.
const WorkspaceWord = "${workspace}"

// Expand puts the workspace, and each secret that is written as ${NAME}, into text. All else stays as it is.
func Expand(text, workspace string, secrets map[string]string) string {
	pairs := []string{WorkspaceWord, workspace}
	for name, value := range secrets {
		pairs = append(pairs, "${"+name+"}", value)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

var interpreters = []string{"python", "pypy", "node", "nodejs", "bun", "ruby", "perl", "php", "sh", "bash"}

// Script is the file that a command has an interpreter run, if it gives that file's whole path. One that starts at WorkspaceWord comes back as ./PATH.
func Script(command []string) string {
	if len(command) == 0 || !slices.Contains(interpreters, strings.TrimRight(path.Base(command[0]), "0123456789.")) {
		return ""
	}
	for _, word := range command[1:] {
		rest, inWorkspace := strings.CutPrefix(word, WorkspaceWord+"/")
		switch {
		case inWorkspace:
			return "./" + rest
		case path.IsAbs(word):
			return word
		case len(word) < 2 || word[0] != '-' || strings.Contains("cemp", word[1:2]) || strings.HasPrefix(word, "--eval"):
			return "" // what follows is the code's own arguments
		}
	}
	return ""
}

// IsName reports whether a name is that of an extension's tool, of its worker, or of all of one kind.
func IsName(name string) bool {
	name += "__"
	return (strings.HasPrefix(name, MCP) || strings.HasPrefix(name, Plugin)) && len(name) <= 66 && !strings.HasSuffix(name, "___") &&
		strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

// OfferVersion is the version of an Offer, which is kept on disk.
const OfferVersion = 1

// Offer is all that an MCP server says of itself that a model or the user will read. The supervisor pins it.
type Offer struct {
	Version int             `json:"version"`
	Tools   []wire.ToolSpec `json:"tools"`
	Prompts []Prompt        `json:"prompts,omitempty"`
}

// Prompt is a message that a server words for the user.
type Prompt struct {
	// Name is safe in a command line.
	Name        string     `json:"name"`
	Description string     `json:"description,omitempty"`
	Arguments   []Argument `json:"arguments,omitempty"`
}

// Argument is a value that a prompt takes.
type Argument struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitempty"`
}

// Ask is a console's question to an MCP server's worker. With no Prompt, it asks only after the server.
type Ask struct {
	Prompt    string            `json:"prompt,omitempty"`
	Arguments map[string]string `json:"arguments,omitempty"`
}

// Answer answers Ask.
type Answer struct {
	// Server is the name and version that it gives, and Protocol the version of MCP that it speaks.
	Server   string `json:"server,omitempty"`
	Protocol string `json:"protocol,omitempty"`
	// Text is the prompt.
	Text string `json:"text,omitempty"`
}

// Encode returns the settings as the flag layer takes them.
func Encode(named map[string]Settings) json.RawMessage {
	encoded, _ := json.Marshal(named) // it is only text and numbers
	return encoded
}
