//go:build linux

// Package keys tests the wizard, login and the sources of keys with the real programs.
package keys

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestMain(m *testing.M) { harness.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newcomer has no key.
func newcomer(t *testing.T, kind func(testing.TB) *harness.User) *harness.User {
	t.Parallel()
	u := kind(t)
	u.Env = append(slices.DeleteFunc(u.Env, func(entry string) bool { return strings.HasSuffix(entry, harness.Key) }), "PATH=/usr/bin:/bin")
	return u
}

func settingsFile(u *harness.User) string { return u.Home + "/.config/bulkhead/config.toml" }
func keysFile(u *harness.User) string     { return u.Home + "/.local/state/bulkhead/keys/keys.json" }

func greet(*scripted.Request) scripted.Reply { return scripted.Say("hello there") }

// serve has a model that wants key, lists itself, and leaves other paths to rest.
func serve(t *testing.T, key string, rest http.Handler) string {
	model := scripted.New(scripted.Config{Key: key, Script: greet})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/v1/models":
			_, _ = io.WriteString(w, `{"data":[{"id":"small"},{"id":"large"}]}`)
		case rest != nil && !strings.HasSuffix(r.URL.Path, "/chat/completions"):
			rest.ServeHTTP(w, r)
		default:
			model.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func piped(u *harness.User, input string, args ...string) harness.Result {
	cmd := u.Command(args...)
	cmd.Stdin = strings.NewReader(input)
	return u.Launch(cmd).Wait()
}

// expect also checks that the key is not shown.
func expect(t *testing.T, r harness.Result, code int, want string) {
	t.Helper()
	if all := r.Stdout + r.Stderr; r.Code != code || !strings.Contains(all, want) || strings.Contains(all, harness.Key) {
		t.Fatalf("want status %d and %q, got %s", code, want, r)
	}
}

// terminal is a real one, with bulkhead as its foreground job.
type terminal struct {
	*harness.Running
	t              *testing.T
	keyboard, side *os.File
	before         unix.Termios

	mu     sync.Mutex
	screen string
	seen   int
}

func onTerminal(t *testing.T, u *harness.User, args ...string) *terminal {
	keyboard, side, err := pty.Open()
	must(t, err)
	term := &terminal{t: t, keyboard: keyboard, side: side}
	t.Cleanup(func() {
		side.Close()
		keyboard.Close()
		if t.Failed() || testing.Verbose() {
			t.Logf("the screen:\n%s", term.text())
		}
	})
	term.before = term.mode()
	go func() { _, _ = io.Copy(term, keyboard) }()
	cmd := u.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = side, side, side
	cmd.SysProcAttr.Setctty = true
	term.Running = u.Launch(cmd)
	return term
}

func (term *terminal) Write(p []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.screen += string(p)
	return len(p), nil
}

func (term *terminal) text() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen
}

func (term *terminal) mode() unix.Termios {
	mode, err := unix.IoctlGetTermios(int(term.side.Fd()), unix.TCGETS)
	must(term.t, err)
	return *mode
}

// answer takes pairs: text to wait for, and keys to press then.
func (term *terminal) answer(pairs ...string) *terminal {
	term.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		harness.Eventually(term.t, pair[0], func() bool { return strings.Contains(term.text()[term.seen:], pair[0]) })
		term.seen += strings.Index(term.text()[term.seen:], pair[0]) + len(pair[0])
		_, err := term.keyboard.WriteString(pair[1])
		must(term.t, err)
	}
	return term
}

// ends checks the outcome, that the terminal is as it was, and that it showed only plain lines.
func (term *terminal) ends(code int, want string) {
	term.t.Helper()
	result := term.Wait()
	_, err := term.side.WriteString("<end>")
	must(term.t, err)
	result.Stdout = term.answer("<end>", "").text()
	expect(term.t, result, code, want)
	if term.mode() != term.before || code == 0 && strings.Contains(result.Stdout, "\x1b") {
		term.t.Error("the terminal's mode was not restored, or it got an escape sequence")
	}
}
