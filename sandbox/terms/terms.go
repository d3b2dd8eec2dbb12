// Package terms is the part of package sandbox that the supervisor links: what
// it asks of a launcher, and what it reads of the answers. Others use sandbox.
package terms

import "io"

// Spec is one worker to start.
type Spec struct {
	// Program is the absolute path of a static program whose main begins with confine.Enter.
	Program string   `json:"program"`
	Args    []string `json:"args"`
	Grant   Grant    `json:"grant"`
	// Stderr receives the worker's error output, which is hostile and unbounded.
	Stderr io.Writer `json:"-"`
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
