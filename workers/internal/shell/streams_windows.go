package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/windows"

	"bulkhead/workers/catalog/relayed"
)

// streams joins a command to the worker, by pipes and perhaps a terminal.
type streams struct {
	// child is the command's standard input, output and error. One that is the terminal is nil.
	child    [3]*os.File
	terminal *console
	// The worker's sides. An output that goes to the terminal is nil.
	stdin, stdout, stderr *os.File
	screen, keyboard      *os.File
}

// console is a pseudoconsole.
type console struct {
	keyboard *os.File

	mu     sync.Mutex
	handle windows.Handle
	closed bool
}

// close ends the programs on it, and its output. It may block until that has been read. c may be nil.
func (c *console) close() {
	if c == nil {
		return
	}
	c.mu.Lock()
	was := c.closed
	c.closed = true
	c.mu.Unlock()
	if !was {
		windows.ClosePseudoConsole(c.handle)
	}
}

func connect(terminal *relayed.Terminal) (_ *streams, err error) {
	s := &streams{}
	defer func() {
		if err != nil {
			closeAll(s.child[:]...)
			s.abandon()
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

func (s *streams) openTerminal(size relayed.Size) (err error) {
	if kernel32.NewProc("CreatePseudoConsole").Find() != nil {
		return errors.New("that takes Windows 10 version 1809 or later")
	}
	var in, out *os.File
	defer func() { closeAll(in, out) }() // the console has its own copies
	if in, s.keyboard, err = os.Pipe(); err != nil {
		return err
	}
	if s.screen, out, err = os.Pipe(); err != nil {
		return err
	}
	c := &console{keyboard: s.keyboard}
	if err = windows.CreatePseudoConsole(coordinates(size), windows.Handle(in.Fd()), windows.Handle(out.Fd()), 0, &c.handle); err == nil {
		s.terminal = c
	}
	return err
}

func coordinates(size relayed.Size) windows.Coord {
	const most = 1<<15 - 1
	return windows.Coord{X: int16(min(max(size.Cols, 1), most)), Y: int16(min(max(size.Rows, 1), most))}
}

func (s *streams) resize(size relayed.Size) {
	if c := s.terminal; c != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.closed {
			_ = windows.ResizePseudoConsole(c.handle, coordinates(size)) // it keeps the size that it had
		}
	}
}

// endKeys end a terminal's input.
var endKeys = []string{"ctrl+z", "enter"}

func (s *streams) endInput() {
	if s.stdin == s.keyboard {
		_, _ = s.keyboard.WriteString("\x1a\r")
		return
	}
	s.stdin.Close()
}

// writeInput gives up after inputPatience, or when ctx ends, with os.ErrDeadlineExceeded.
func (s *streams) writeInput(ctx context.Context, text string) (n int, err error) {
	ctx, cancel := context.WithTimeout(ctx, inputPatience)
	defer cancel()
	written := make(chan struct{})
	stop := context.AfterFunc(ctx, func() { breakOff(s.stdin, written) })
	n, err = s.stdin.WriteString(text)
	if close(written); !stop() && err != nil {
		err = os.ErrDeadlineExceeded
	}
	return n, err
}

// breakOff cancels what blocks on a pipe, which has no deadlines here, until done closes. The call may not have begun yet.
func breakOff(pipe *os.File, done <-chan struct{}) {
	for !isDone(done) {
		if raw, err := pipe.SyscallConn(); err == nil {
			_ = raw.Control(func(handle uintptr) { _ = windows.CancelIoEx(windows.Handle(handle), nil) })
		}
		select {
		case <-done:
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// abandon closes the worker's sides, for a command that did not start.
func (s *streams) abandon() {
	closeAll(s.stdin, s.stdout, s.stderr, s.screen, s.keyboard)
	s.terminal.close()
}
