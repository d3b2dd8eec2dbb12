package warden

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"sync"

	"golang.org/x/sys/unix"
)

func lstat(path string) status {
	var x unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &x)
	if err == unix.ENOSYS || err == unix.EPERM { // an old kernel, or an old container's filter
		var st unix.Stat_t
		if unix.Lstat(path, &st) != nil {
			return status{}
		}
		return status{mode: modeOf(st.Mode), device: st.Dev, inode: st.Ino, links: uint64(st.Nlink), //nolint:unconvert // Its type differs by processor.
			size: st.Size, modified: st.Mtim.Nano(), changed: st.Ctim.Nano(), found: true}
	} else if err != nil {
		return status{}
	}
	nano := func(t unix.StatxTimestamp) int64 { return t.Sec*1e9 + int64(t.Nsec) }
	s := status{mode: modeOf(uint32(x.Mode)), device: unix.Mkdev(x.Dev_major, x.Dev_minor), inode: x.Ino, links: uint64(x.Nlink),
		size: int64(x.Size), modified: nano(x.Mtime), changed: nano(x.Ctime), found: true}
	if x.Mask&unix.STATX_BTIME != 0 {
		s.born = nano(x.Btime)
	}
	return s
}

func modeOf(mode uint32) fs.FileMode {
	perm := fs.FileMode(mode & 0o777)
	switch mode & unix.S_IFMT {
	case unix.S_IFREG:
		return perm
	case unix.S_IFDIR:
		return perm | fs.ModeDir
	case unix.S_IFLNK:
		return perm | fs.ModeSymlink
	}
	return perm | fs.ModeIrregular
}

var buffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// list visits a folder's entries. It reads the kernel's records, which carry each
// inode's number, and allocates nothing for an entry. name is good only during the visit.
func list(dir string, visit func(name []byte, isDir bool, inode uint64)) error {
	// The dot makes a folder that can be read but not entered fail too.
	fd, err := unix.Open(dir+"/.", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	buffer := buffers.Get().(*[16 << 10]byte)
	defer buffers.Put(buffer)
	for {
		n, err := unix.Getdents(fd, buffer[:])
		if err == unix.EINTR {
			continue
		} else if n <= 0 {
			return err
		}
		// A record is an inode (8), an offset (8), its own length (2), a type (1) and a name.
		for rest := buffer[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[16:]):] {
			name, kind := rest[19:19+bytes.IndexByte(rest[19:], 0)], rest[18]
			if string(name) != "." && string(name) != ".." {
				visit(name, kind == unix.DT_DIR || kind == unix.DT_UNKNOWN && lstat(dir+"/"+string(name)).isDir(), binary.NativeEndian.Uint64(rest))
			}
		}
	}
}
