// Package filelock takes advisory locks on open files. A lock ends when its file
// is closed, or its process dies. It binds only programs that ask for it.
package filelock

import (
	"errors"
	"os"
)

// Mode is how a lock is taken. Modes combine with |.
type Mode uint8

// Without these, a lock is exclusive and is waited for.
const (
	// Shared lets others hold it too, and keeps out an exclusive lock.
	Shared Mode = 1 << iota
	// NoWait fails with ErrHeld.
	NoWait
)

// Exclusive is the zero Mode.
const Exclusive Mode = 0

// ErrHeld says that somebody else has the lock.
var ErrHeld = errors.New("the lock is held")

// Lock locks a file. On Unix it also converts a lock that the file has.
func Lock(file *os.File, how Mode) error { return lock(file, how) }
