// Package sandbox says what a worker is granted and how a backend starts it.
// Package grants works a Grant out from a machine's Facts; a Backend only translates
// that grant into walls. Nothing that a worker says or writes is trusted here.
package sandbox

import (
	"context"
	"io"
)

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

// Spec is one worker to start.
type Spec struct {
	// Program is the absolute path of a static program whose main begins with confine.Enter.
	Program string
	Args    []string
	Grant   Grant
	// Stderr receives the worker's error output, which is hostile and unbounded.
	Stderr io.Writer
}

// Process is a running worker.
type Process interface {
	// Stream is the worker's standard input and output.
	Stream() io.ReadWriteCloser
	// Kill ends the worker and all that it started, stopped or not. It does
	// not block, and may be called at any time and more than once.
	Kill()
	// Wait returns how the worker ended, once all that it started is gone and
	// its error output is delivered. It may be called more than once.
	Wait() error
}

// Unavailable says why a backend cannot start here.
type Unavailable struct {
	Backend string
	Reason  string
	// Fix is what the user can do about it.
	Fix string
}

func (u *Unavailable) Error() string { return u.Backend + ": " + u.Reason }
