// Package gittools tests the user's git identity, the git and web tools,
// signing and ssh through the real programs.
package gittools

import (
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const identity = "[user]\n\tname = Ada Lovelace\n\temail = ada@example.com\n"

// eachUser runs a test as root and as an ordinary user.
func eachUser(t *testing.T, test func(*testing.T, *harness.User)) {
	for name, user := range map[string]func(testing.TB) *harness.User{"root": harness.AsRoot, "ordinary": harness.Ordinary} {
		t.Run(name, func(t *testing.T) { test(t, prepared(t, user(t))) })
	}
}

func prepared(t *testing.T, u *harness.User) *harness.User {
	harness.Need(t, "git")
	u.Env = append(u.Env, "GIT_CONFIG_NOSYSTEM=1")
	u.Write(u.Home+"/.gitconfig", identity)
	return u
}

func inside(u *harness.User, script string, flags ...string) harness.Result {
	return u.Run(slices.Concat([]string{"exec"}, flags, []string{"--", "sh", "-ec", script})...)
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

// play takes the steps in the profile write.
func play(t *testing.T, u *harness.User, flags []string, steps ...harness.Step) {
	t.Helper()
	harness.Play(t, u, append([]string{"--profile", "write"}, flags...), steps...)
}

// ledgers is the text of every session's ledger.
func ledgers(u *harness.User) (text string) {
	for _, path := range u.Ledgers() {
		text += u.Read(path)
	}
	return text
}
