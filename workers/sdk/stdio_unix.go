//go:build unix

package sdk

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// takeStdio moves the stream to descriptors that no child inherits, and points
// standard output at standard error, so that a stray print cannot corrupt it.
func takeStdio() (io.ReadWriteCloser, error) {
	var moved [2]*os.File
	for fd := range moved {
		private, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 3)
		if err != nil {
			return nil, err
		}
		if err := unix.SetNonblock(private, true); err != nil {
			return nil, err
		}
		if err := unix.Dup2(unix.Stderr, fd); err != nil {
			return nil, err
		}
		moved[fd] = os.NewFile(uintptr(private), "supervisor")
	}
	return struct {
		io.Reader
		io.WriteCloser
	}{moved[0], moved[1]}, nil
}
