//go:build unix

package tty

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Open opens the controlling terminal.
func Open() (*Terminal, error) {
	file, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	return &Terminal{file: file, keys: file}, nil
}

func setSingleKeys(keys *os.File) (putBack func(), _ error) {
	fd := int(keys.Fd())
	before, err := unix.IoctlGetTermios(fd, getMode)
	if err != nil {
		return nil, err
	}
	now := *before
	now.Lflag &^= unix.ICANON | unix.ECHO
	now.Cc[unix.VMIN], now.Cc[unix.VTIME] = 1, 0
	putBack = func() { _ = unix.IoctlSetTermios(fd, setMode, before) } // fails only on a terminal that is gone
	return putBack, unix.IoctlSetTermios(fd, setMode, &now)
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
