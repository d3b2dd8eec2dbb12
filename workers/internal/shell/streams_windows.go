package shell

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/windows"

	"bulkhead/workers/catalog/relayed"
)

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

// terminalFile is nil, since a pseudoconsole stands for each stream that is not given.
func (*streams) terminalFile() *os.File { return nil }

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

// endText is those keys as they are typed.
const endText = "\x1a\r"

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
