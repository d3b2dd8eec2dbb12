// Package hidden tests hidden files, and what commands leave for the user's git, with the real programs.
package hidden

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	token = "tok-9fQ2xLm47ZpR81"
	env   = "MODE=development\nAPI_TOKEN=" + token + "\n"
)

// person is a user with a repository, on one backend.
type person struct {
	*harness.User
	t       *testing.T
	backend string
}

func newPerson(t *testing.T, user func(testing.TB) *harness.User, backend string) person {
	harness.Need(t, "git")
	p := person{user(t), t, backend}
	if backend != "off" {
		p.NeedSandbox(backend)
	}
	p.Write(filepath.Join(p.Home, ".gitconfig"), "[user]\nname = A\nemail = a@example.org\n[init]\ndefaultBranch = main\n")
	p.Env = append(p.Env, "BULKHEAD_ALLOW=bash(git clean *)")
	p.host("git init -q && echo text > file && git add file && git commit -qm first")
	return p
}

// host runs a command as the user, outside any sandbox.
func (p person) host(command string) string {
	p.t.Helper()
	r := p.Launch(p.Program("/bin/sh", "-c", command)).Wait()
	if r.Code != 0 {
		p.t.Errorf("%s: %s", command, r)
	}
	return r.Stdout
}

// step is a call, what its result must and must not have, and what the user does just before it.
type step struct {
	before     string
	call       scripted.Call
	has, lacks []string
}

func bash(command string) step {
	return step{call: scripted.Use("bash", catalog.BashArgs{Command: command})}
}

func read(path string) step { return step{call: scripted.Use("read", catalog.ReadArgs{Path: path})} }

func write(path, content string) step {
	return step{call: scripted.Use("write", catalog.WriteArgs{Path: path, Content: content})}
}

func (s step) gives(texts ...string) step   { s.has = texts; return s }
func (s step) without(texts ...string) step { s.lacks = texts; return s }
func (s step) after(command string) step    { s.before = command; return s }

// session runs the steps, and checks that the token never reaches the model or the ledger.
func (p person) session(flags []string, steps ...step) harness.Result {
	p.t.Helper()
	model := harness.Model(p.t, func(r *scripted.Request) scripted.Reply {
		if strings.Contains(string(r.Body), token) {
			p.t.Errorf("the token reached the model after call %d: %s", len(r.Calls), r.Last().Result)
		}
		if n := len(r.Calls); n > 0 {
			s, got := steps[n-1], r.Last().Result
			has := func(text string) bool { return strings.Contains(got, text) }
			if slices.ContainsFunc(s.lacks, has) || slices.ContainsFunc(s.has, func(text string) bool { return !has(text) }) {
				p.t.Errorf("call %d, %s: want %q and not %q, got\n%s", n, s.call.Args, s.has, s.lacks, got)
			}
		}
		if len(r.Calls) == len(steps) {
			return scripted.Say("done")
		}
		if s := steps[len(r.Calls)]; s.before != "" {
			p.host(s.before)
		}
		return scripted.Do(steps[len(r.Calls)].call)
	})
	r := p.Run(slices.Concat([]string{"run", "--sandbox", p.backend, "--profile", "write"}, scripted.Messages.Flags(model.URL), flags, []string{"go"})...)
	if r.Code != 0 {
		p.t.Errorf("the session failed: %s", r)
	}
	for _, ledger := range p.Ledgers() {
		if strings.Contains(p.Read(ledger), token) {
			p.t.Error("the token is in the ledger")
		}
	}
	return r
}
