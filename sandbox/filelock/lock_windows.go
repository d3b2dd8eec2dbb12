package filelock

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// lock takes a byte far past the end, so that others can still read the file. The supervisor takes the same one of a ledger.
func lock(file *os.File, how Mode) error {
	var flags uint32
	if how&Shared == 0 {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	if how&NoWait != 0 {
		flags |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: 1 << 30})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrHeld
	}
	return err
}
