//go:build unix

package search

import (
	"errors"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk/wire"
)

// folder is an open folder. What is in it is opened relative to it, never through a link.
type folder struct {
	*os.File
	fd int
	// hidden are files that are not opened, whatever they are called by now.
	hidden []wire.FileID
}

func openTop(place *scope.Place) (*folder, error) {
	file, err := place.Dir.Open(".")
	if err != nil {
		return nil, err
	}
	return &folder{file, int(file.Fd()), place.HiddenIDs}, nil
}

func (f *folder) openat(name string, flags int) (int, error) {
	for {
		fd, err := unix.Openat(f.fd, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != unix.EINTR {
			return fd, err
		}
	}
}

func (f *folder) enter(name string) (*folder, error) {
	fd, err := f.openat(name, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return &folder{os.NewFile(uintptr(fd), name), fd, f.hidden}, nil
}

// open opens a regular file. It does without os.File, which would cost a third more system calls.
func (f *folder) open(name string) (io.ReadCloser, error) {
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

func (f *plainFile) Close() error { return unix.Close(f.fd) }
