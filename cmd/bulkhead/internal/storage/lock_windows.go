package storage

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// lock takes the byte that the supervisor does, far past the end.
func lock(file *os.File, flags uint32) error {
	return windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: 1 << 30})
}

func claim(file *os.File) error {
	err := lock(file, windows.LOCKFILE_EXCLUSIVE_LOCK|windows.LOCKFILE_FAIL_IMMEDIATELY)
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrInUse
	}
	return err
}

func share(file *os.File) error { return lock(file, 0) }
