package wire

import "encoding/json"

// The services of an extension's worker.
const (
	// ToolStart takes a Start, and answers with an Offer, in the same bytes for as long as nothing has changed.
	ToolStart = "start"
	// ToolAsk takes a question of the console's, such as for a prompt.
	ToolAsk = "ask"
)

// Exporter names the worker that sends audit events to a collector. It is started as an extension is.
const Exporter = "audit_export"

// ShellHost stands for the shell's localhost, in the browser's CONNECT.
const ShellHost = "shell" + OwnDomain

// Start has an extension's settings, and the values of the secrets that they name.
type Start struct {
	Setup   json.RawMessage   `json:"setup"`
	Secrets map[string]string `json:"secrets,omitempty"`
}

// Offer is what the supervisor reads of an extension's description. Each name begins with the worker's and two underscores.
type Offer struct {
	Tools []ToolSpec `json:"tools"`
}
