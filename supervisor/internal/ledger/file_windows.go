package ledger

import (
	"os"

	"golang.org/x/sys/windows"
)

// lock takes one byte far past the end, because a lock on Windows also keeps readers out.
func lock(file *os.File) error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	return windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: 1 << 30})
}

// syncDir has nothing to do: Windows cannot flush a folder.
func syncDir(string) error { return nil }
