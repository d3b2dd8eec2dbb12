//go:build unix

package files

import (
	"io/fs"
	"os"
	"syscall"
)

// inherit gives a new file the owner, mode and attributes of the one that it
// replaces, and says what it could not keep.
func inherit(file, original *os.File) (lost []string, err error) {
	info, err := original.Stat()
	if err != nil {
		return nil, err
	}
	own, err := file.Stat()
	if err != nil {
		return nil, err
	}
	mode := info.Mode()
	was, now := info.Sys().(*syscall.Stat_t), own.Sys().(*syscall.Stat_t)
	if was.Gid != now.Gid && file.Chown(-1, int(was.Gid)) != nil {
		// The new group gets no more than everyone had.
		mode &^= fs.ModeSetgid | 0o070&^(mode<<3)
		lost = append(lost, "The file's group could not be kept.")
	}
	if was.Uid != now.Uid && file.Chown(int(was.Uid), -1) != nil {
		mode &^= fs.ModeSetuid
		lost = append(lost, "The file's owner could not be kept.")
	}
	if was.Nlink > 1 {
		// The other names may be outside the scope or in .git, and nobody approved a change to them.
		lost = append(lost, "The file had other hard links. They keep the old content.")
	}
	copyAttributes(file, original)
	if mode == own.Mode() && own.Mode().Perm() != 0o600 {
		return lost, nil // A file system with one mode for all files may refuse to set it.
	}
	return lost, file.Chmod(mode)
}
