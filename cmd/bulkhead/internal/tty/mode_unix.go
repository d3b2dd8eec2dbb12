//go:build unix

package tty

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Foreground reports whether f is a terminal that this process may read without being stopped.
func Foreground(f *os.File) bool {
	if !Is(f) {
		return false
	}
	front, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP)
	ours, _ := unix.Getpgid(0)
	return err != nil || front == ours // job control does not apply to another session's terminal
}

// Raw passes every key on as it is. With keepOutput, line ends are still
// translated, for the sake of other programs in a pipeline. restore may be
// called more than once.
func Raw(f *os.File, keepOutput bool) (restore func(), err error) {
	fd := int(f.Fd())
	before, err := unix.IoctlGetTermios(fd, getMode)
	if err != nil {
		return nil, err
	}
	if _, err := term.MakeRaw(fd); err != nil {
		return nil, err
	}
	if now, err := unix.IoctlGetTermios(fd, getMode); err == nil && keepOutput {
		now.Oflag = before.Oflag
		_ = unix.IoctlSetTermios(fd, setMode, now) // costs only the alignment
	}
	return sync.OnceFunc(func() { _ = unix.IoctlSetTermios(fd, setMode, before) }), nil
}

func takesEscapes(*os.File) bool { return true }
