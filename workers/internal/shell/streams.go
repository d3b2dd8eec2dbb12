package shell

import (
	"fmt"
	"os"

	"bulkhead/workers/catalog/relayed"
)

// streams joins a command to the worker, by pipes and perhaps a terminal.
type streams struct {
	// child is the command's standard input, output and error.
	child [3]*os.File
	// terminal is the command's side of its terminal, if it has one.
	terminal *console
	// The worker's sides. An output that goes to the terminal is nil.
	stdin, stdout, stderr *os.File
	// screen reads the terminal. keyboard writes to it, and keeps it
	// from hanging up on a command that merely closed its streams.
	screen, keyboard *os.File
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
			s.child[fd] = s.terminalFile()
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

func (s *streams) endInput() {
	if s.stdin == s.keyboard {
		_, _ = s.keyboard.WriteString(endText)
		return
	}
	s.stdin.Close()
}
