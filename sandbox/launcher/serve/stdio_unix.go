//go:build unix

package serve

import (
	"io"
	"os"
	"syscall"
)

// stdio is the stream to the supervisor. Left blocking, a read would hold a
// thread, and the goroutine that it has just woken would wait for another.
func stdio() io.ReadWriteCloser {
	_ = syscall.SetNonblock(syscall.Stdin, true) // blocking is only slower
	return struct {
		io.Reader
		io.WriteCloser
	}{os.NewFile(uintptr(syscall.Stdin), "supervisor"), os.Stdout}
}
