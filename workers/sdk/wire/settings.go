package wire

import "encoding/json"

// SettingsRole is the argument that makes the worker program a reader of settings. It
// sends the names of the variables that it reads, takes one resolved.Request, and answers with a resolved.Answer.
const SettingsRole = "--read-settings"

// MaxSettings is the most bytes in a file of settings.
const MaxSettings = 64 << 10

// SettingsText is settings as they were written.
type SettingsText struct {
	File    string `json:"file"`
	Content []byte `json:"content"`
	// Only is set for a project's file. Any other key in it gets a warning, and is not read.
	Only      []string          `json:"only,omitempty"`
	Variables map[string]string `json:"variables,omitempty"`
	// Flags is an object with the settings' own names.
	Flags json.RawMessage `json:"flags,omitempty"`
	// Home is what ~ stands for, and Base where relative paths start, except in the user's file.
	Home string `json:"home"`
	Base string `json:"base"`
	// Remote says that the paths for workers are on another host, which works them out.
	Remote bool `json:"remote,omitempty"`
}

// Setting is a checked value, in its key's one type and spelling.
type Setting struct {
	Value json.RawMessage `json:"value"`
	// Origin is a file and line, a variable or a flag.
	Origin string `json:"origin"`
}

// Settings holds, by key, the value of each layer that has one, the lowest first.
type Settings map[string][]Setting
