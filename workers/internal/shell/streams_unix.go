//go:build unix

package shell

import (
	"context"
	"fmt"
	"os"
	"time"

	"bulkhead/workers/catalog/relayed"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// streams joins a user's command to the worker, by pipes and perhaps a terminal.
type streams struct {
	// child is the command's standard input, output and error.
	child [3]*os.File
	// terminal is the command's side of its terminal, if it has one.
	terminal *os.File
	// The worker's sides. An output that goes to the terminal is nil.
	stdin, stdout, stderr *os.File
	// screen reads the terminal. keyboard is a second handle on it, which keeps it
	// from hanging up on a command that merely closed its streams.
	screen, keyboard *os.File
}

func connect(terminal *relayed.Terminal) (_ *streams, err error) {
	s := &streams{}
	defer func() {
		if err != nil {
			closeAll(s.child[:]...)
			closeAll(s.terminal, s.stdin, s.stdout, s.stderr, s.screen, s.keyboard)
		}
	}()
	var attached [3]bool
	if terminal != nil {
		attached = [3]bool{terminal.Stdin, terminal.Stdout, terminal.Stderr}
	}
	if attached != [3]bool{} {
		if err := s.openTerminal(terminal.Size); err != nil {
			return nil, fmt.Errorf("cannot make a terminal in the sandbox: %w", err)
		}
	}
	for fd, ours := range []**os.File{&s.stdin, &s.stdout, &s.stderr} {
		switch {
		case attached[fd]:
			s.child[fd] = s.terminal
		case fd == 0:
			s.child[fd], *ours, err = os.Pipe()
		default:
			*ours, s.child[fd], err = os.Pipe()
		}
		if err != nil {
			return nil, err
		}
	}
	if attached[0] {
		s.stdin = s.keyboard
	}
	return s, nil
}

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

func (s *streams) endInput() {
	if s.stdin == s.keyboard {
		_, _ = s.keyboard.WriteString("\x04") // Ctrl-D
		return
	}
	s.stdin.Close()
}

// endKeys end a terminal's input.
var endKeys = []string{"ctrl+d"}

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
func (s *streams) abandon() { closeAll(s.stdin, s.stdout, s.stderr, s.screen, s.keyboard) }
