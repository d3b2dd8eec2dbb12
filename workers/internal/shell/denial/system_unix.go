//go:build unix

package denial

import (
	"errors"

	"golang.org/x/sys/unix"
)

// permitted reports whether a file's own mode allows the access, which Landlock has no say in. Seatbelt has, with another error.
func permitted(path string, write bool) bool {
	mode := uint32(unix.R_OK)
	if write {
		mode = unix.W_OK
	}
	err := unix.Access(path, mode)
	return err == nil || seatbelt && errors.Is(err, unix.EPERM)
}

// isFull reports whether a folder has a file system apart from the current folder's, with next to no room.
func isFull(dir string) bool {
	var space unix.Statfs_t
	var theirs, ours unix.Stat_t
	return unix.Statfs(dir, &space) == nil && unix.Stat(dir, &theirs) == nil && unix.Stat(".", &ours) == nil &&
		theirs.Dev != ours.Dev && space.Bavail <= space.Blocks/20
}
