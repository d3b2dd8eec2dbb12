package warden

import (
	"io/fs"
	"time"
)

// status is what the system says of a path, whose last name is not followed. The zero value is nothing there.
type status struct {
	mode                    fs.FileMode
	device, inode, links    uint64
	size                    int64
	born, modified, changed int64
	found                   bool
}

func (s status) isFile() bool { return s.found && s.mode.IsRegular() }
func (s status) isDir() bool  { return s.found && s.mode.IsDir() }
func (s status) isLink() bool { return s.mode&fs.ModeSymlink != 0 }

// identity outlasts a rename and a reboot. An inode's number alone would not do, since a deleted file's is used again.
type identity struct {
	Inode uint64 `json:"inode"`
	// Born is the time of birth. Where none is kept, a file has that of its latest write.
	Born int64 `json:"born"`
}

func (s status) identity() identity {
	if s.born == 0 && !s.mode.IsDir() {
		return identity{s.inode, s.modified}
	}
	return identity{s.inode, s.born}
}

// stamp is a status that was taken just before its path was read.
type stamp struct {
	status
	// racy says that the path could change again within the same tick of the file system's clock.
	racy bool
}

func stampOf(path string) stamp {
	s := stamp{status: lstat(path)}
	tick := 20 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	s.racy = s.found && time.Since(time.Unix(0, s.changed)).Abs() < tick
	return s
}

// holds reports whether path is surely as it was read.
func (s stamp) holds(path string) bool { return !s.racy && s.status == lstat(path) }

// stamps holds if all that it names does.
type stamps map[string]stamp

func (all stamps) take(path string) status {
	all[path] = stampOf(path)
	return all[path].status
}

func (all stamps) hold() bool {
	for path, s := range all {
		if !s.holds(path) {
			return false
		}
	}
	return true
}
