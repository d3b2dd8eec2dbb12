//go:build unix

package filelock

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func lock(file *os.File, how Mode) error {
	flags := unix.LOCK_EX
	if how&Shared != 0 {
		flags = unix.LOCK_SH
	}
	if how&NoWait != 0 {
		flags |= unix.LOCK_NB
	}
	for {
		if err := unix.Flock(int(file.Fd()), flags); errors.Is(err, unix.EWOULDBLOCK) {
			return ErrHeld
		} else if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// Folder opens a folder, and locks it.
func Folder(path string, how Mode) (*os.File, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	if err := lock(dir, how); err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}
