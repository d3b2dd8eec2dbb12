//go:build !linux

package warden

import (
	"os"
	"path/filepath"
)

func lstat(path string) status {
	info, err := os.Lstat(path)
	if err != nil {
		return status{}
	}
	s := status{mode: info.Mode(), size: info.Size(), modified: info.ModTime().UnixNano(), changed: info.ModTime().UnixNano(), links: 1, found: true}
	addSystem(&s, info)
	return s
}

// list visits a folder's entries.
func list(dir string, visit func(name []byte, isDir bool, inode uint64)) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		visit([]byte(entry.Name()), entry.IsDir(), lstat(filepath.Join(dir, entry.Name())).inode)
	}
	return err
}
