package harness

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Terminal is a real one that keeps every byte written to it. Package emulated has one that draws them.
type Terminal struct {
	// Running is its foreground job, after Start.
	*Running

	t              testing.TB
	keyboard, side *os.File
	before         unix.Termios
	screen         buffer
	// seen is how much of screen has been awaited.
	seen int
}

// OpenTerminal returns one of 30 rows and 100 columns, which is closed when the test ends.
func OpenTerminal(t testing.TB) *Terminal {
	t.Helper()
	keyboard, side, err := pty.Open()
	Must(t, err)
	term := &Terminal{t: t, keyboard: keyboard, side: side}
	t.Cleanup(func() {
		side.Close()
		keyboard.Close()
		if t.Failed() {
			t.Logf("the screen:\n%q", term.Text())
		}
	})
	term.Resize(30, 100)
	term.before = term.mode()
	go func() { _, _ = io.Copy(&term.screen, keyboard) }()
	return term
}

// Start attaches each stream that cmd has no other use for.
func (term *Terminal) Start(u *User, cmd *exec.Cmd) *Terminal {
	term.t.Helper()
	if cmd.Stdin == nil {
		cmd.Stdin = term.side
	}
	if cmd.Stdout == nil {
		cmd.Stdout = term.side
	}
	cmd.Stderr = term.side
	cmd.SysProcAttr.Setctty, cmd.SysProcAttr.Ctty = true, 2
	term.Running = u.Launch(cmd)
	return term
}

func (term *Terminal) mode() unix.Termios {
	mode, err := unix.IoctlGetTermios(int(term.side.Fd()), unix.TCGETS)
	Must(term.t, err)
	return *mode
}

// Changed reports whether the driver's mode is not what it was at first.
func (term *Terminal) Changed() bool { return term.mode() != term.before }

// Resize has the kernel tell the job.
func (term *Terminal) Resize(rows, cols uint16) {
	Must(term.t, pty.Setsize(term.side, &pty.Winsize{Rows: rows, Cols: cols}))
}

// Text is all that has been written so far.
func (term *Terminal) Text() string { return term.screen.String() }

// Press sends keys.
func (term *Terminal) Press(keys string) {
	_, err := term.keyboard.WriteString(keys)
	Must(term.t, err)
}

// Await waits for text that comes after the last that was awaited, and returns what lies between the two.
func (term *Terminal) Await(text string) (between string) {
	term.t.Helper()
	Eventually(term.t, text, func() (found bool) {
		between, _, found = strings.Cut(term.Text()[term.seen:], text)
		return found
	})
	term.seen += len(between) + len(text)
	return between
}

// Ends checks the job's status, and that it left the terminal as it was. It returns all that was written.
func (term *Terminal) Ends(code int) string {
	term.t.Helper()
	if got := term.Wait().Code; got != code {
		term.t.Errorf("exit status %d, want %d", got, code)
	}
	if term.Changed() {
		term.t.Error("the terminal's mode was not restored")
	}
	_, err := term.side.WriteString("<end>")
	Must(term.t, err)
	term.Await("<end>")
	return term.Text()
}
