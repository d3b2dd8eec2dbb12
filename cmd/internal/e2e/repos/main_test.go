//go:build linux

// Package repos tests git from the shell, with the real programs and the user's own git beside them.
package repos

import (
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// user has a git identity, and may use local submodules.
type user struct {
	*harness.User
	t *testing.T
}

const clone = "git init -q && echo one >a && git add a && git commit -qm first"

// newUser runs setUp in the workspace, and then makes the folder at the workspace.
func newUser(t *testing.T, make func(testing.TB) *harness.User, setUp, at string) user {
	t.Helper()
	harness.Need(t, "git")
	u := user{make(t), t}
	u.Write(filepath.Join(u.Home, ".gitconfig"), "[user]\nname=T\nemail=t@example.com\n[init]\ndefaultBranch=main\n[protocol \"file\"]\nallow=always\n")
	u.host(setUp)
	u.Workspace = filepath.Join(u.Workspace, at)
	return u
}

// host runs a script outside the sandbox, and returns its output.
func (u user) host(script string) string {
	u.t.Helper()
	return strings.TrimSpace(u.Sh(script))
}

// inside runs a script in the sandbox.
func (u user) inside(script string) harness.Result {
	u.t.Helper()
	r := u.Run("exec", "--sandbox", "on", "--", "sh", "-ec", script)
	if r.Code != 0 || strings.Contains(r.Stderr, "out of step") || strings.Contains(r.Stderr, "has not reached") {
		u.t.Fatalf("inside: %s\n%s", script, r)
	}
	return r
}
