//go:build linux

// Package keys tests the wizard, login and the sources of keys with the real programs.
package keys

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestMain(m *testing.M) { harness.Main(m) }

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

// terminal has no TERM, so that it should be shown only plain lines.
type terminal struct {
	*harness.Terminal
	t *testing.T
}

func onTerminal(t *testing.T, u *harness.User, args ...string) *terminal {
	return &terminal{harness.OpenTerminal(t).Start(u, u.Command(args...)), t}
}

// answer takes pairs: text to wait for, and keys to press then.
func (term *terminal) answer(pairs ...string) *terminal {
	term.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		term.Await(pair[0])
		term.Press(pair[1])
	}
	return term
}

// ends checks the outcome, that the terminal is as it was, and that it showed only plain lines.
func (term *terminal) ends(code int, want string) {
	term.t.Helper()
	shown := term.Ends(code)
	expect(term.t, harness.Result{Code: code, Stdout: shown}, code, want)
	if code == 0 {
		harness.Lacks(term.t, shown, "\x1b")
	}
}
