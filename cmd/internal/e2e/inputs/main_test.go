// Package inputs gives the real programs files as people save them, and inputs at and past their limits.
package inputs

import (
	"os"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func TestMain(m *testing.M) { harness.Main(m) }

type person struct {
	*harness.User
	t *testing.T
}

func newPerson(t *testing.T) person {
	t.Parallel()
	p := person{harness.New(t), t}
	p.NeedSandbox("auto")
	return p
}

func (p person) settingsFile() string { return p.Home + "/.config/bulkhead/config.toml" }

func (p person) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p person) script(name, content string) { p.must(os.Chmod(p.Write(name, content), 0o755)) }

// session is one run, and the last that the model was asked in it.
type session struct {
	harness.Result
	scripted.Request
}

// run has the model make the calls at once, and then say that it is done.
func (p person) run(input string, flags []string, calls ...scripted.Call) session {
	p.t.Helper()
	model := harness.Model(p.t, func(r *scripted.Request) scripted.Reply {
		if len(r.Calls) < len(calls) {
			return scripted.Do(calls...)
		}
		return scripted.Say("done")
	})
	cmd := p.Command(slices.Concat([]string{"run", "--profile", "write"}, scripted.Messages.Flags(model.URL), flags)...)
	cmd.Env, cmd.Stdin = append(cmd.Env, "BULKHEAD_FINISH_CHECK=false", "BULKHEAD_CONTEXT_WINDOW=10000000"), strings.NewReader(input)
	if slices.Contains(flags, "--env-file") {
		cmd.Env = append(cmd.Env, scripted.Messages.KeyVariable()+"=")
	}
	s := session{Result: p.Launch(cmd).Wait()}
	requests := model.Requests()
	if len(requests) == 0 || len(requests[len(requests)-1].Calls) < len(calls) {
		p.t.Fatalf("the session ended early: %s", s.Result)
	}
	s.Request = requests[len(requests)-1]
	return s
}

// refuses checks that a command fails, and says why.
func (p person) refuses(why, input string, args ...string) {
	p.t.Helper()
	cmd := p.Command(args...)
	cmd.Stdin = strings.NewReader(input)
	if got := p.Launch(cmd).Wait(); got.Code == 0 || !strings.Contains(got.Stderr, why) {
		p.t.Errorf("%q: want a refusal with %q, got %s", args, why, got)
	}
}

func (p person) has(got string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			p.t.Errorf("want %+.200q in %+.600q", text, got)
		}
	}
}

func read(path string) scripted.Call { return scripted.Use("read", catalog.ReadArgs{Path: path}) }

func edit(path, old, fresh string) scripted.Call {
	return scripted.Use("edit", catalog.EditArgs{Path: path, Replacement: catalog.Replacement{OldString: old, NewString: fresh}})
}

func skill(name string) scripted.Call { return scripted.Use("skill", catalog.SkillArgs{Name: name}) }
