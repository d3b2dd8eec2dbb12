//go:build unix

package launcher

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// handover is a socket on which the launcher passes a worker's own stream, so
// that no byte of it has to be relayed.
type handover struct{ socket *net.UnixConn }

// offer gives cmd the other end as its descriptor 3. The caller closes that once cmd has started.
func (h *handover) offer(cmd *exec.Cmd) error {
	syscall.ForkLock.RLock()
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return err
	}
	ours := os.NewFile(uintptr(ends[0]), "handover")
	defer ours.Close()
	cmd.ExtraFiles = []*os.File{os.NewFile(uintptr(ends[1]), "handover")}
	conn, err := net.FileConn(ours)
	h.socket, _ = conn.(*net.UnixConn)
	return err
}

// take receives the stream that a reply has announced. It is already on the socket.
func (h handover) take() (io.ReadWriteCloser, error) {
	rights := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := h.socket.ReadMsgUnix(make([]byte, 1), rights)
	messages, _ := unix.ParseSocketControlMessage(rights[:max(n, 0)])
	if len(messages) != 1 {
		return nil, errors.Join(errGone, err)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fds[0]), "worker"), nil
}

func (h handover) close() { _ = h.socket.Close() }
