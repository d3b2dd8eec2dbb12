// Package launcher starts workers through the launcher: a process that holds no
// key, looks at the machine, and builds the walls that it is told to. It keeps
// the backends, and all that they read and run, out of the supervisor. The
// launcher is trusted to build the walls truly; what it relays is not trusted.
package launcher

import (
	"io"
	"time"

	"github.com/hashicorp/yamux"

	"bulkhead/sandbox"
)

// Role is the argument that makes the worker program a launcher.
const Role = "launcher"

// Modes lists the values of --sandbox. Those after the first two name backends, strongest first.
func Modes() []string { return []string{"auto", "on", "bwrap", "namespaces", "landlock", "off"} }

// Request is the first line on a control channel, with one field set. The
// channel opened right after it carries the worker's stream, if one starts.
// Closing the control channel kills that worker.
type Request struct {
	Choose *Choice `json:"choose,omitempty"`
	Start  *Start  `json:"start,omitempty"`
}

// Choice asks for a backend, which then serves every Start.
type Choice struct {
	Mode  string        `json:"mode"`
	Query sandbox.Query `json:"query"`
}

// Start is a sandbox.Spec, less its writer.
type Start struct {
	Program string        `json:"program"`
	Args    []string      `json:"args"`
	Grant   sandbox.Grant `json:"grant"`
}

// Reply is a line that comes back. The first answers the request. For a worker,
// any number with Stderr follow, and then one with Ended.
type Reply struct {
	Error string `json:"error,omitempty"`
	// Unavailable is set when Error is not a fault of the query.
	Unavailable *sandbox.Unavailable `json:"unavailable,omitempty"`
	Facts       *sandbox.Facts       `json:"facts,omitempty"`
	Stderr      []byte               `json:"stderr,omitempty"`
	// Ticket counts the streams handed over so far, this worker's included. With 0 it is relayed.
	Ticket int  `json:"ticket,omitempty"`
	Ended  bool `json:"ended,omitempty"`
}

// MuxConfig is the yamux setting of both ends.
func MuxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	config.ConnectionWriteTimeout = time.Minute
	config.MaxStreamWindowSize = 4 << 20
	return config
}
