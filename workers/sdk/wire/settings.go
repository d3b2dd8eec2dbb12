package wire

import (
	"encoding/json"
	"errors"
	"net/url"
)

// SettingsRole is the argument that makes the worker program a reader of settings. It
// sends the names of the variables that it reads, takes one SettingsText, and answers with a SettingsRead.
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

// SettingsRead is a layer for each source, or the first Fault in any.
type SettingsRead struct {
	File      map[string]Setting `json:"file"`
	Variables map[string]Setting `json:"variables"`
	Flags     map[string]Setting `json:"flags"`
	Presets   []Preset           `json:"presets,omitempty"`
	Warnings  []string           `json:"warnings,omitempty"`
	Fault     string             `json:"fault,omitempty"`
}

// Preset is a provider, with the user's region and the like filled in. One with no Model is never guessed, nor
// is a Cloud's. One that is neither is for a server of the user's own, whose key is optional.
type Preset struct {
	Name, KeyEnv, Model, AuthHeader string
	Protocol                        Protocol
	Cloud                           bool
	// Path follows BaseURL, and may hold {model}. ChatPath, if set, serves every model but Claude.
	BaseURL, Path, ChatPath string
	// AWSScope is the REGION/SERVICE of a signature. Fault says why there is no address.
	AWSScope, Fault string
}

// Setting is a checked value, in its key's one type and spelling.
type Setting struct {
	Value json.RawMessage `json:"value"`
	// Origin is a file and line, a variable or a flag.
	Origin string `json:"origin"`
}

// Settings holds, by key, the value of each layer that has one, the lowest first.
type Settings map[string][]Setting

// BaseURL reads the address of a service that may be sent a key.
func BaseURL(s string) (*url.URL, error) {
	u, err := url.Parse(s)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.Fragment != "" {
		return nil, errors.New("it must be an http:// or https:// address, such as https://llm.example.com/v1")
	} else if u.User != nil {
		return nil, errors.New("it must not hold a user or password\nPut the key in a variable, and name that with key_env.")
	}
	return u, nil
}
