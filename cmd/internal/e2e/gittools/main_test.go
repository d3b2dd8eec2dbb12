// Package gittools tests the user's git identity, the git and web tools,
// signing and ssh through the real programs.
package gittools

import (
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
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

// outside runs a script as the user does, with no sandbox. It must succeed.
func outside(t *testing.T, u *harness.User, script string) string {
	t.Helper()
	r := u.Launch(u.Program("/bin/sh", "-ec", script)).Wait()
	if r.Code != 0 {
		t.Fatalf("%s\n%s", script, r)
	}
	return r.Stdout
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

// step is a tool's call, and what its result must hold. A part that begins with ! must be absent.
type step struct {
	tool, args string
	fails      bool
	parts      []string
}

func works(tool, args string, parts ...string) step { return step{tool, args, false, parts} }

func fails(tool, args string, parts ...string) step { return step{tool, args, true, parts} }

// play has a scripted model make each call in turn.
func play(t *testing.T, u *harness.User, flags []string, steps ...step) {
	t.Helper()
	var replies []scripted.Reply
	for _, s := range steps {
		replies = append(replies, scripted.Do(scripted.Call{Name: s.tool, Args: s.args}))
	}
	model := harness.Model(t, scripted.Steps(append(replies, scripted.Say("done"))...))
	r := u.Run(slices.Concat([]string{"run", "--profile", "write"}, scripted.Messages.Flags(model.URL), flags, []string{"go"})...)
	requests := model.Requests()
	if len(requests) != len(steps)+1 {
		t.Fatal(r)
	}
	for i, call := range requests[len(steps)].Calls {
		if call.IsError != steps[i].fails {
			t.Errorf("%s %s: error is %v: %s", call.Name, call.Args, call.IsError, call.Result)
		}
		for _, part := range steps[i].parts {
			if part, absent := strings.CutPrefix(part, "!"); strings.Contains(call.Result, part) == absent {
				t.Errorf("%s %s: %q should be there: %v\n%s", call.Name, call.Args, part, !absent, call.Result)
			}
		}
	}
}

// ledgers is the text of every session's ledger.
func ledgers(u *harness.User) (text string) {
	for _, path := range u.Ledgers() {
		text += u.Read(path)
	}
	return text
}
