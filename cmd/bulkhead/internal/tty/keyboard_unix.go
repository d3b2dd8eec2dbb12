//go:build unix

package tty

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Terminal is the controlling terminal, which is there even when streams are redirected.
type Terminal struct {
	file *os.File
	turns

	mu sync.Mutex
	// before is the mode to go back to, while a question is open.
	before *unix.Termios
	closed bool
}

// Open opens the controlling terminal.
func Open() (*Terminal, error) {
	file, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	return &Terminal{file: file}, nil
}

func (t *Terminal) keyboard() *os.File { return t.file }

// singleKeys has keys arrive one by one and unechoed. Ctrl-C still interrupts.
func (t *Terminal) singleKeys() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return os.ErrClosed
	}
	fd := int(t.file.Fd())
	now, err := unix.IoctlGetTermios(fd, getMode)
	if err != nil {
		return err
	}
	if t.before == nil {
		t.before = new(*now)
	}
	now.Lflag &^= unix.ICANON | unix.ECHO
	now.Cc[unix.VMIN], now.Cc[unix.VTIME] = 1, 0
	return unix.IoctlSetTermios(fd, setMode, now)
}

func (t *Terminal) restore() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.before != nil {
		_ = unix.IoctlSetTermios(int(t.file.Fd()), setMode, t.before) // fails only on a terminal that is gone
		t.before = nil
	}
}

// Release puts the terminal's mode back for good, even while a question is open.
func (t *Terminal) Release() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.restore()
}

// read returns what is typed within wait, which is empty if nothing is.
func (t *Terminal) read(ctx context.Context, wait time.Duration) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	// Set each time, since a shell changes the mode while this job is stopped.
	if err := t.singleKeys(); err != nil {
		return "", err
	}
	ready, err := readable(t.file, wait)
	if errors.Is(err, unix.EINTR) {
		return t.read(ctx, wait)
	}
	if !ready {
		return "", err
	}
	var typed [4096]byte
	n, err := t.file.Read(typed[:])
	if string(typed[:n]) == "\x04" {
		return "", io.EOF // Ctrl-D
	}
	return string(typed[:n]), err
}

// readable waits for something to read.
func readable(f *os.File, wait time.Duration) (bool, error) {
	fd := int(f.Fd())
	var ready unix.FdSet
	ready.Set(fd)
	n, err := unix.Select(fd+1, &ready, nil, nil, new(unix.NsecToTimeval(wait.Nanoseconds())))
	return err == nil && n > 0, err
}
