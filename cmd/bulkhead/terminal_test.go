//go:build linux

package main

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"bulkhead/cmd/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// terminal is a real one, with bulkhead as its foreground job.
type terminal struct {
	*harness.Running
	t              *testing.T
	keyboard, side *os.File
	before         unix.Termios

	mu     sync.Mutex
	screen string
	// seen is how much of screen has been awaited.
	seen int
}

func newUser(t *testing.T) *harness.User {
	t.Parallel()
	u := harness.New(t)
	u.NeedSandbox("auto")
	return u
}

func openTerminal(t *testing.T) *terminal {
	keyboard, side, err := pty.Open()
	must(t, err)
	t.Cleanup(func() { side.Close(); keyboard.Close() })
	term := &terminal{t: t, keyboard: keyboard, side: side}
	term.resize(30, 100)
	term.before = term.mode()
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := keyboard.Read(buffer)
			if err != nil {
				return
			}
			term.mu.Lock()
			term.screen += string(buffer[:n])
			term.mu.Unlock()
		}
	}()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the screen:\n%q", term.text())
		}
	})
	return term
}

// start attaches each stream that cmd has no other use for.
func (term *terminal) start(u *harness.User, cmd *exec.Cmd) *terminal {
	if cmd.Stdin == nil {
		cmd.Stdin = term.side
	}
	if cmd.Stdout == nil {
		cmd.Stdout = term.side
	}
	cmd.Stderr = term.side
	cmd.Env = append(cmd.Env, "TERM=xterm")
	cmd.SysProcAttr.Setctty, cmd.SysProcAttr.Ctty = true, 2
	term.Running = u.Launch(cmd)
	return term
}

func (term *terminal) mode() unix.Termios {
	mode, err := unix.IoctlGetTermios(int(term.side.Fd()), unix.TCGETS)
	must(term.t, err)
	return *mode
}

func (term *terminal) resize(rows, cols uint16) {
	must(term.t, pty.Setsize(term.side, &pty.Winsize{Rows: rows, Cols: cols}))
}

func (term *terminal) text() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen
}

func (term *terminal) press(keys string) {
	_, err := term.keyboard.WriteString(keys)
	must(term.t, err)
}

// await waits for text that comes after the last that was awaited.
func (term *terminal) await(text string) {
	term.t.Helper()
	harness.Eventually(term.t, text, func() bool { return strings.Contains(term.text()[term.seen:], text) })
	term.seen += strings.Index(term.text()[term.seen:], text) + len(text)
}

// ends checks the exit status and that the terminal is as it was, and returns all that it showed.
func (term *terminal) ends(code int) string {
	term.t.Helper()
	if got := term.Wait().Code; got != code {
		term.t.Errorf("exit status %d, want %d", got, code)
	}
	if term.mode() != term.before {
		term.t.Error("the terminal's mode was not restored")
	}
	_, err := term.side.WriteString("<end>")
	must(term.t, err)
	term.await("<end>")
	return term.text()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exists(u *harness.User, name string) bool {
	_, err := os.Stat(u.Workspace + "/" + name)
	return err == nil
}
