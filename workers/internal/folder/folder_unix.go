//go:build unix

package folder

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"bulkhead/workers/sdk/wire"
)

// Folder is an open folder. What is in it is opened relative to it, never through a link.
type Folder struct {
	*os.File
	fd int
	// hidden are files that are not opened, whatever they are called by now.
	hidden []wire.FileID
}

// Of opens the folder that root is.
func Of(root *os.Root, hidden []wire.FileID) (*Folder, error) {
	file, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	return &Folder{file, int(file.Fd()), hidden}, nil
}

func (f *Folder) openat(name string, flags int) (int, error) {
	for {
		fd, err := unix.Openat(f.fd, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != unix.EINTR {
			return fd, err
		}
	}
}

// Enter opens a folder.
func (f *Folder) Enter(name string) (*Folder, error) {
	fd, err := f.openat(name, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return &Folder{os.NewFile(uintptr(fd), name), fd, f.hidden}, nil
}

// Open opens a regular file. It does without os.File, which would cost a third more system calls.
func (f *Folder) Open(name string) (io.ReadCloser, error) {
	fd, err := f.openat(name, unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if err = unix.Fstat(fd, &stat); err == nil && stat.Mode&unix.S_IFMT != unix.S_IFREG {
		err = errNotRegular
	}
	if err == nil && slices.Contains(f.hidden, wire.FileID{uint64(stat.Dev), stat.Ino}) { //nolint:unconvert // Its type differs by system.
		err = errors.New("the path is hidden")
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return &plainFile{fd, stat.Size}, nil
}

// Lstat describes what has this name. It allocates next to nothing.
func (f *Folder) Lstat(name string) (Info, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(f.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	for err == unix.EINTR {
		err = unix.Fstatat(f.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	}
	mode := fs.FileMode(stat.Mode).Perm()
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	for i, bit := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if stat.Mode&(unix.S_ISVTX<<i) != 0 {
			mode |= bit
		}
	}
	return Info{Mode: mode, Size: stat.Size, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano(), Inode: stat.Ino}, err
}

// Readlink returns a link's target.
func (f *Folder) Readlink(name string) (string, error) {
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(f.fd, name, target)
	return string(target[:max(n, 0)]), err
}

// plainFile ends at the size that it had when it was opened, which saves a read.
type plainFile struct {
	fd   int
	left int64
}

func (f *plainFile) Read(p []byte) (int, error) {
	for f.left > 0 {
		n, err := unix.Read(f.fd, p)
		switch {
		case err == unix.EINTR:
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			f.left -= int64(n)
			return n, nil
		}
	}
	return 0, io.EOF
}

// Fd is the descriptor, as that of an os.File.
func (f *plainFile) Fd() uintptr { return uintptr(f.fd) }

func (f *plainFile) Close() error { return unix.Close(f.fd) }

// Rename is in.Rename, which takes more on Windows.
func Rename(in *os.Root, from, to string) error { return in.Rename(from, to) }

// Remove is in.Remove, which takes more on Windows.
func Remove(in *os.Root, name string) error { return in.Remove(name) }
