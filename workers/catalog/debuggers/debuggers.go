// Package debuggers is the setting of that name, as the settings' parser writes
// it and as the debug tool reads it. It is data only.
package debuggers

import (
	"cmp"
	"encoding/json"
	"maps"

	"bulkhead/workers/sdk/wire"
)

// Key is the setting's name.
const Key = "debuggers"

// The limits on an adapter's time for one answer, in seconds.
const (
	DefaultTimeout = 30
	MaxTimeout     = 60
)

// In a word of a command, these choose TCP in place of standard input and output.
const (
	// PortWord stands for a port of localhost on which the adapter is to listen.
	PortWord = "{port}"
	// ClientWord stands for the HOST:PORT at which Bulkhead waits for it.
	ClientWord = "{client}"
)

// Adapter is one program that speaks the Debug Adapter Protocol.
type Adapter struct {
	Off bool `json:"off,omitempty"`
	// Command is nil for a built-in adapter that is to be found on PATH.
	Command []string `json:"command,omitempty"`
	// Extensions are in lower case, with their dots.
	Extensions []string `json:"extensions,omitempty"`
	// Launch has further arguments of the launch request, which are each adapter's own.
	Launch  map[string]json.RawMessage `json:"launch,omitempty"`
	Timeout int                        `json:"timeout,omitempty"`
}

// BuiltIn returns the adapters that need no setting.
func BuiltIn() map[string]Adapter {
	return map[string]Adapter{"go": {Extensions: []string{".go"}}, "python": {Extensions: []string{".py"}}}
}

// InForce stacks the layers on the built-in adapters. None in the result is Off.
func InForce(given wire.Settings) map[string]Adapter {
	all := BuiltIn()
	for _, set := range given[Key] {
		var layer map[string]Adapter
		_ = json.Unmarshal(set.Value, &layer) // the parser checked it
		for name, a := range layer {
			below := all[name]
			if a.Timeout = cmp.Or(a.Timeout, below.Timeout); a.Command == nil {
				a.Command = below.Command
			}
			if a.Extensions == nil {
				a.Extensions = below.Extensions
			}
			if a.Launch == nil {
				a.Launch = below.Launch
			}
			all[name] = a
		}
	}
	maps.DeleteFunc(all, func(_ string, a Adapter) bool { return a.Off })
	return all
}
