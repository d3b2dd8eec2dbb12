package keys

import (
	"io/fs"
	"os"
	"os/exec"

	"golang.org/x/sys/windows"
)

func tryLock(file *os.File) error {
	return windows.LockFileEx(windows.Handle(file.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK|windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, new(windows.Overlapped))
}

// private relies on the access list that the user's profile passes down. Modes say nothing here.
func private(fs.FileInfo) bool { return true }

func detach(*exec.Cmd) {}
