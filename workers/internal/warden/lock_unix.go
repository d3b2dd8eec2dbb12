//go:build unix

package warden

import (
	"os"

	"golang.org/x/sys/unix"
)

// lock holds a file until it is closed.
func lock(file *os.File, wait bool) error {
	how := unix.LOCK_EX
	if !wait {
		how |= unix.LOCK_NB
	}
	for {
		if err := unix.Flock(int(file.Fd()), how); err != unix.EINTR {
			return err
		}
	}
}
