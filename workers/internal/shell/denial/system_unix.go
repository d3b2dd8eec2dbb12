//go:build unix

package denial

import "golang.org/x/sys/unix"

// permitted reports whether a file's own mode allows the access, which Landlock has no say in.
func permitted(path string, write bool) bool {
	if write {
		return unix.Access(path, unix.W_OK) == nil
	}
	return unix.Access(path, unix.R_OK) == nil
}

// isFull reports whether a folder has a file system apart from the current folder's, with next to no room.
func isFull(dir string) bool {
	var space unix.Statfs_t
	var theirs, ours unix.Stat_t
	return unix.Statfs(dir, &space) == nil && unix.Stat(dir, &theirs) == nil && unix.Stat(".", &ours) == nil &&
		theirs.Dev != ours.Dev && space.Bavail <= space.Blocks/20
}
