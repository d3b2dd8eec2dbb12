package tty

import (
	"os"
	"sync"
)

// Terminal is the controlling terminal, or Windows' console, which is there even when streams are redirected.
type Terminal struct {
	// file is written and keys is read. They differ only on Windows.
	file, keys *os.File
	turns

	mu sync.Mutex
	// putBack goes back to the mode from before, while a question is open.
	putBack func()
	closed  bool
}

// singleKeys has keys arrive one by one and unechoed. Ctrl-C still interrupts.
func (t *Terminal) singleKeys() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return os.ErrClosed
	}
	putBack, err := setSingleKeys(t.keys)
	if t.putBack == nil {
		t.putBack = putBack
	}
	return err
}

func (t *Terminal) restore() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.putBack != nil {
		t.putBack()
		t.putBack = nil
	}
}

// Release puts the terminal's mode back for good, even while a question is open.
func (t *Terminal) Release() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.restore()
}
