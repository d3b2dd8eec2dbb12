//go:build linux

// Package emulated is a real pseudo-terminal with a terminal emulator at its far
// end, for tests, benchmarks and pictures. It trusts the program that it shows.
package emulated

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Terminal answers a program's queries as a terminal would.
type Terminal struct {
	// Side is the program's end.
	Side     *os.File
	keyboard *os.File

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      strings.Builder
	// changed is closed and replaced at each write to the screen.
	changed chan struct{}
}

// Open returns an empty terminal.
func Open(cols, rows int) (*Terminal, error) {
	keyboard, side, err := pty.Open()
	if err != nil {
		return nil, err
	}
	t := &Terminal{Side: side, keyboard: keyboard, emulator: vt.NewEmulator(cols, rows), changed: make(chan struct{})}
	go func() { _, _ = io.Copy(keyboard, t.emulator) }()
	go func() { _, _ = io.Copy(screen{t}, keyboard) }()
	return t, t.Resize(cols, rows)
}

type screen struct{ *Terminal }

func (s screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.raw.Write(p)
	close(s.changed)
	s.changed = make(chan struct{})
	return s.emulator.Write(p)
}

// Close hangs up.
func (t *Terminal) Close() {
	if replies, ok := t.emulator.InputPipe().(io.Closer); ok {
		replies.Close()
	}
	t.Side.Close()
	t.keyboard.Close()
}

// Attach makes this the controlling terminal of a command that has not started, and all of its streams.
func (t *Terminal) Attach(cmd *exec.Cmd) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = t.Side, t.Side, t.Side
	cmd.Env = append([]string{"TERM=xterm-256color"}, cmd.Env...)
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty = true, true
}

// Resize does not rewrap what is on the screen.
func (t *Terminal) Resize(cols, rows int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.Resize(cols, rows)
	return pty.Setsize(t.Side, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)})
}

// Type sends keys.
func (t *Terminal) Type(keys string) error {
	_, err := t.keyboard.WriteString(keys)
	return err
}

// Mode is the state of the terminal's driver.
func (t *Terminal) Mode() (*unix.Termios, error) {
	return unix.IoctlGetTermios(int(t.Side.Fd()), unix.TCGETS)
}

// Raw is every byte that was written to the terminal.
func (t *Terminal) Raw() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.raw.String()
}

// Lines is the scrollback and then the screen.
func (t *Terminal) Lines() (lines []uv.Line) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, line := range t.emulator.Scrollback().Lines() {
		lines = append(lines, append(uv.Line(nil), line...))
	}
	for y := range t.emulator.Height() {
		line := make(uv.Line, t.emulator.Width())
		for x := range line {
			line[x] = *t.emulator.CellAt(x, y)
		}
		lines = append(lines, line)
	}
	return lines
}

// Text is Lines without colours, and without space at the ends.
func (t *Terminal) Text() string {
	var text strings.Builder
	for _, line := range t.Lines() {
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return strings.TrimRight(text.String(), "\n") + "\n"
}

// Await returns once text is on the screen.
func (t *Terminal) Await(ctx context.Context, text string) error {
	for {
		t.mu.Lock()
		shown, changed := t.emulator.String(), t.changed
		t.mu.Unlock()
		if strings.Contains(shown, text) {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return errors.Join(fmt.Errorf("%q is not on the screen:\n%s", text, shown), ctx.Err())
		}
	}
}
