//go:build unix

package serve

import (
	"io"
	"os"
	"syscall"
)

// Stdio is the stream to the supervisor. Left blocking, a read would hold a
// thread, and the goroutine that it has just woken would wait for another.
func Stdio() io.ReadWriteCloser {
	syscall.CloseOnExec(handoverFD)
	_ = syscall.SetNonblock(syscall.Stdin, true) // blocking is only slower
	return struct {
		io.Reader
		io.WriteCloser
	}{os.NewFile(uintptr(syscall.Stdin), "supervisor"), os.Stdout}
}

// handoverFD is the socket on which workers' streams go to the supervisor.
const handoverFD = 3

// handOver passes a stream on, if it is a descriptor. The supervisor then owns it.
func handOver(stream io.ReadWriteCloser) (passed bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	raw, err := file.SyscallConn()
	if err == nil {
		_ = raw.Control(func(fd uintptr) {
			passed = syscall.Sendmsg(handoverFD, []byte{0}, syscall.UnixRights(int(fd)), nil, 0) == nil
		})
	}
	return passed
}
