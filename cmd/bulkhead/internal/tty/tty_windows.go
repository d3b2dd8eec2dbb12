package tty

import (
	"context"
	"errors"
	"os"
	"time"
)

var errUnsupported = errors.New("the terminal cannot be used on Windows")

// Terminal is never open on Windows, so whatever needs an answer is refused.
type Terminal struct {
	file *os.File
	turns
}

// Open fails.
func Open() (*Terminal, error) { return nil, errUnsupported }

// Release does nothing.
func (*Terminal) Release() {}

func (*Terminal) restore() {}

func (*Terminal) read(context.Context, time.Duration) (string, error) { return "", errUnsupported }

func readable(*os.File, time.Duration) (bool, error) { return false, errUnsupported }

// Foreground reports whether f is a terminal.
func Foreground(f *os.File) bool { return Is(f) }

// Raw fails.
func Raw(*os.File, bool) (restore func(), err error) { return nil, errUnsupported }
