// Package library tests skills, instruction files and hooks with the real programs.
package library

import (
	"os"
	"path/filepath"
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
	p := person{harness.Ordinary(t), t}
	p.NeedSandbox("on")
	return p
}

func (p person) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p person) settings(content string) { p.Write(p.Home+"/.config/bulkhead/config.toml", content) }

func (p person) script(name, content string) string {
	path := p.Write(name, "#!/bin/sh\n"+content+"\n")
	p.must(os.Chmod(path, 0o755))
	return path
}

func (p person) link(name, target string) {
	p.must(os.MkdirAll(filepath.Dir(name), 0o755))
	p.must(os.Symlink(target, name))
}

func (p person) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(p.Workspace, name))
	return err == nil
}

// session is one run, and what the model was asked in it.
type session struct {
	harness.Result
	requests []scripted.Request
}

func (s session) last() *scripted.Request { return &s.requests[len(s.requests)-1] }
func (s session) result(n int) string     { return s.last().Calls[n].Result }
func (s session) sent() string            { return string(s.last().Body) }

// run has the model make the calls one by one, and then say that it is done, however often it is asked.
func (p person) run(flags string, calls ...scripted.Call) session {
	p.t.Helper()
	model := harness.Model(p.t, func(r *scripted.Request) scripted.Reply {
		if len(r.Calls) < len(calls) {
			return scripted.Do(calls[len(r.Calls)])
		}
		return scripted.Say("all done")
	})
	cmd := p.Command(slices.Concat([]string{"run"}, scripted.Messages.Flags(model.URL), strings.Fields(flags), []string{"the task"})...)
	cmd.Env = append(cmd.Env, "BULKHEAD_FINISH_CHECK=false")
	s := session{p.Launch(cmd).Wait(), model.Requests()}
	if len(calls) > 0 && len(s.requests) <= len(calls) {
		p.t.Fatalf("the session ended early: %s", s.Result)
	}
	return s
}

func (p person) has(got string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			p.t.Errorf("want %q in\n%.600s", text, got)
		}
	}
}

func (p person) lacks(got string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		if at := strings.Index(got, text); at >= 0 {
			p.t.Errorf("want no %q in\n%.500s", text, got[max(0, at-300):])
		}
	}
}

func bash(command string) scripted.Call {
	return scripted.Use("bash", catalog.BashArgs{Command: command})
}
func read(path string) scripted.Call  { return scripted.Use("read", catalog.ReadArgs{Path: path}) }
func skill(name string) scripted.Call { return scripted.Use("skill", catalog.SkillArgs{Name: name}) }

func write(path, content string) scripted.Call {
	return scripted.Use("write", catalog.WriteArgs{Path: path, Content: content})
}
