//go:build unix

package scope

import (
	"io/fs"
	"slices"
	"syscall"

	"bulkhead/workers/sdk/wire"
)

// hidesFile knows a hidden file that has been given another name since the scope was made.
func (s Scope) hidesFile(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && slices.Contains(s.HiddenIDs, wire.FileID{uint64(stat.Dev), stat.Ino}) //nolint:unconvert // Its type differs by system.
}

// Linked reports whether info is of a link, or of a file with several names.
func Linked(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return !ok || !info.Mode().IsRegular() || stat.Nlink > 1
}
