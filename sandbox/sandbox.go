// Package sandbox says what a worker is granted and how a backend starts it.
// Package grants works a Grant out from a machine's Facts; a Backend only translates
// that grant into walls. Nothing that a worker says or writes is trusted here.
package sandbox

import "context"

// ProxyVariable has the descriptor of a worker's proxy, where the backend opens that listener for it.
const ProxyVariable = "BULKHEAD_PROXY_FD"

// Backend starts workers on one machine, behind one kind of wall.
type Backend interface {
	// Name is what --sandbox calls this backend.
	Name() string
	// Probe really starts a sandbox, and returns what it learned of the
	// machine. If none starts, the error is an *Unavailable.
	Probe(ctx context.Context, q Query) (Facts, error)
	// Start runs a worker under its grant. ctx bounds only the start. The
	// worker and all its descendants end when the calling process does.
	Start(ctx context.Context, s Spec) (Process, error)
}

// Unavailable says why a backend cannot start here.
type Unavailable struct {
	Backend string
	Reason  string
	// Fix is what the user can do about it.
	Fix string
}

func (u *Unavailable) Error() string { return u.Backend + ": " + u.Reason }
