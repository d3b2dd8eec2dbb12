// Package folder steps through a tree by open folders, so that no link is ever
// followed. It trusts nothing on disk, which may change at any moment.
package folder

import (
	"errors"
	"io/fs"
)

var errNotRegular = errors.New("not a regular file")

// Info is what tells whether a file has changed.
type Info struct {
	Mode fs.FileMode
	Size int64
	// Modified and Changed are the times of the content and of the inode, in Unix nanoseconds.
	Modified, Changed int64
	Inode             uint64
}
