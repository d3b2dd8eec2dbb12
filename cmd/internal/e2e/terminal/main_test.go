//go:build linux

// Package terminal drives the terminal interface as a user does: the real
// programs, on a pseudo-terminal with an emulator.
package terminal

import (
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"bulkhead/cmd/internal/emulated"
	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	esc, ctrlC, ctrlD, ctrlG, ctrlO, ctrlZ, up = "\x1b[27u", "\x03", "\x04", "\x07", "\x0f", "\x1a", "\x1b[A"

	// open is in the status bar of an open session, and armed on a card that takes an answer.
	open, armed = "profile ", "[y]"
)

type window struct {
	*emulated.Terminal
	*harness.Running
	t      *testing.T
	before *unix.Termios
}

func newUser(t *testing.T) *harness.User {
	t.Parallel()
	u := harness.New(t)
	u.NeedSandbox("auto")
	return u
}

func bash(command string) scripted.Reply {
	return scripted.Do(scripted.Use("bash", map[string]string{"command": command}))
}

func pasted(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

// start opens the interface on 80 by 24 cells.
func start(t *testing.T, u *harness.User, model *scripted.Server, args ...string) *window {
	return launch(t, u, u.Command(append(scripted.Messages.Flags(model.URL), args...)...))
}

func launch(t *testing.T, u *harness.User, cmd *exec.Cmd) *window {
	terminal, err := emulated.Open(80, 24)
	harness.Must(t, err)
	t.Cleanup(terminal.Close)
	w := &window{Terminal: terminal, t: t}
	w.before, err = w.Mode()
	harness.Must(t, err)
	w.Attach(cmd)
	w.Running = u.Launch(cmd)
	return w
}

func (w *window) press(keys string) { harness.Must(w.t, w.Type(keys)) }

func (w *window) see(texts ...string) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Minute)
	defer cancel()
	for _, text := range texts {
		harness.Must(w.t, w.Await(ctx, text))
	}
}

// idle waits until the turn, which has shown text, is over.
func (w *window) idle(text string) {
	w.t.Helper()
	w.see(text, "Ask for anything")
}

// leave ends the interface as a user does, and returns all that the terminal holds.
func (w *window) leave() string {
	w.t.Helper()
	w.press(ctrlD)
	return w.ends(0)
}

// ends checks the exit status and that the terminal is as it was.
func (w *window) ends(status int) string {
	w.t.Helper()
	if got := w.Wait().Code; got != status {
		w.t.Errorf("exit status %d, want %d\n%s", got, status, w.Text())
	}
	_, err := w.Side.WriteString("<end>")
	harness.Must(w.t, err)
	w.see("<end>")
	if mode, err := w.Mode(); err != nil || *mode != *w.before {
		w.t.Errorf("the terminal's mode was not put back: %v", err)
	}
	raw := w.Raw()
	for set, reset := range map[string]string{"?2004h": "?2004l", "?25l": "?25h", "?7l": "?7h", "?2026h": "?2026l", ">1u": "<u"} {
		if strings.LastIndex(raw, "\x1b["+set) > strings.LastIndex(raw, "\x1b["+reset) {
			w.t.Errorf("the terminal was left with %s", set)
		}
	}
	text := w.Text()
	if strings.Contains(text, "Ask for anything") || strings.Contains(text, "esc to interrupt") {
		w.t.Errorf("some of the live area was left behind:\n%s", text)
	}
	return text
}

func lastPrompt(model *scripted.Server) string {
	requests := model.Requests()
	prompts := requests[len(requests)-1].Prompts
	return prompts[len(prompts)-1]
}
