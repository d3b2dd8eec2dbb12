//go:build unix

package shell

import (
	"context"
	"os"
	"time"

	"bulkhead/workers/catalog/relayed"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// console is the command's side of a pseudo-terminal.
type console = os.File

func (s *streams) terminalFile() *os.File { return s.terminal }

func (s *streams) openTerminal(size relayed.Size) error {
	master, terminal, err := pty.Open()
	if err != nil {
		return err
	}
	defer master.Close()
	s.terminal = terminal
	// The library leaves its file blocking, and a read on that cannot be interrupted.
	fd := master.Fd()
	if err := unix.SetNonblock(int(fd), true); err != nil {
		return err
	}
	for _, handle := range []**os.File{&s.screen, &s.keyboard} {
		copied, err := unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return err
		}
		*handle = os.NewFile(uintptr(copied), "terminal")
	}
	s.resize(size)
	return nil
}

// resize has the kernel send SIGWINCH to the terminal's foreground job.
func (s *streams) resize(size relayed.Size) {
	if raw, err := s.keyboard.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Row: size.Rows, Col: size.Cols})
		})
	}
}

// endKeys end a terminal's input.
var endKeys = []string{"ctrl+d"}

// endText is those keys as they are typed.
const endText = "\x04"

// writeInput gives up after inputPatience, or when ctx ends, with os.ErrDeadlineExceeded.
func (s *streams) writeInput(ctx context.Context, text string) (int, error) {
	to := s.stdin
	_ = to.SetWriteDeadline(time.Now().Add(inputPatience)) // the write fails too
	stop := context.AfterFunc(ctx, func() { _ = to.SetWriteDeadline(time.Now()) })
	n, err := to.WriteString(text)
	stop()
	_ = to.SetWriteDeadline(time.Time{})
	return n, err
}

// abandon closes the worker's sides, for a command that did not start.
func (s *streams) abandon() { closeAll(s.terminal, s.stdin, s.stdout, s.stderr, s.screen, s.keyboard) }
