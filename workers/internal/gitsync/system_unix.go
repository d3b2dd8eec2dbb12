//go:build unix

package gitsync

import (
	"os"

	"golang.org/x/sys/unix"
)

// noWait keeps a named pipe from holding up an open.
const noWait = unix.O_NONBLOCK

func writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }

// tryLock takes or converts a lock that ends with the file, or with its process.
func tryLock(file *os.File, shared bool) bool {
	how := unix.LOCK_EX
	if shared {
		how = unix.LOCK_SH
	}
	return unix.Flock(int(file.Fd()), how|unix.LOCK_NB) == nil
}
