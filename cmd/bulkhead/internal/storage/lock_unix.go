//go:build unix

package storage

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// claim takes the lock that a supervisor holds on its ledger, or fails with ErrInUse.
func claim(file *os.File) error {
	err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrInUse
	}
	return err
}

// share waits for a lock that others may hold too, and that makes claim fail.
func share(file *os.File) error { return unix.Flock(int(file.Fd()), unix.LOCK_SH) }
