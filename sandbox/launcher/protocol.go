// Package launcher starts workers through the launcher: a process that holds no
// key, looks at the machine, works out grants, and builds their walls. It keeps
// the backends, and all that they read and run, out of the supervisor. The
// launcher is trusted to build the walls truly; what it relays is not trusted.
package launcher

import (
	"encoding/json"
	"io"
	"time"

	"github.com/hashicorp/yamux"

	"bulkhead/policy"
	"bulkhead/sandbox/terms"
	"bulkhead/workers/sdk/wire"
)

const (
	// Role is the argument that makes the worker program a launcher.
	Role = "launcher"
	// RemoteRole makes it one that reaches another host.
	RemoteRole = "airgap"
	// Pod is the Remote.Target of a Kubernetes pod, and its mode.
	Pod = "kube"
	// maxReply is the longest line of a reply.
	maxReply = 8 << 20
)

// Request is the first line on a control channel, with one field set. The
// channel opened right after it carries the worker's stream, if one starts.
// Closing the control channel kills that worker.
type Request struct {
	Choose *Choice     `json:"choose,omitempty"`
	Start  *terms.Spec `json:"start,omitempty"`
	Derive *Derivation `json:"derive,omitempty"`
	// Dial is a HOST:PORT. The second channel is the connection to it.
	Dial string `json:"dial,omitempty"`
	// Watch is answered at once, and then with any number of News.
	Watch bool `json:"watch,omitempty"`
	// Save is answered once the changes in a copy of the workspace have been brought back.
	Save bool `json:"save,omitempty"`
}

// Choice asks for a backend, which then serves every Start.
type Choice struct {
	Mode  string      `json:"mode"`
	Query terms.Query `json:"query"`
	// Remote matters only to RemoteRole.
	Remote *Remote `json:"remote,omitempty"`
}

// Remote says how to reach the workers' host.
type Remote struct {
	// Target is HOST:DIR, or Pod.
	Target    string `json:"target"`
	SSHConfig string `json:"ssh_config,omitempty"`
	// Grace is how long the host keeps its sandboxes without a link. Zero is the default.
	Grace time.Duration `json:"grace,omitempty"`
}

// Derivation asks for the Derived of a row. The facts may be another machine's.
type Derivation struct {
	Facts terms.View `json:"facts"`
	Row   policy.Row `json:"row"`
}

// Derived is a grant, and the same restated for the file tools.
type Derived struct {
	Grant terms.Grant `json:"grant"`
	Scope wire.Scope  `json:"scope"`
	// Briefing is what the worker is to be told of the machine, if anything.
	Briefing json.RawMessage `json:"briefing,omitempty"`
}

// Reply is a line that comes back. The first answers the request. For a worker,
// any number with Stderr follow, and then one with Ended.
type Reply struct {
	Error string `json:"error,omitempty"`
	// Unavailable is set when Error is not a fault of the query.
	Unavailable bool        `json:"unavailable,omitempty"`
	Facts       *terms.View `json:"facts,omitempty"`
	Derived     Derived     `json:"derived,omitzero"`
	Stderr      []byte      `json:"stderr,omitempty"`
	// News is a sandbox.RemoteNews, and Link its state.
	News json.RawMessage `json:"news,omitempty"`
	Link terms.LinkState `json:"link,omitempty"`
	// Ticket counts the streams handed over so far, this worker's included. With 0 it is relayed.
	Ticket int  `json:"ticket,omitempty"`
	Ended  bool `json:"ended,omitempty"`
}

// MuxConfig is the yamux setting of both ends.
func MuxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	// A link may be down for long, and a launcher that dies closes its stream.
	config.EnableKeepAlive, config.ConnectionWriteTimeout, config.StreamOpenTimeout, config.StreamCloseTimeout = false, 30*24*time.Hour, 0, 0
	config.MaxStreamWindowSize = 4 << 20
	return config
}
