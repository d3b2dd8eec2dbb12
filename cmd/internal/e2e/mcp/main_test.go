//go:build linux

// Package mcp tests MCP servers with the real programs: the protocol's own reference
// servers and conformance suite, and servers of the tests' own that misbehave.
package mcp

import (
	_ "embed"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestMain(m *testing.M) { harness.Main(m) }

//go:embed testdata/server.py
var ownServer string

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

func (p person) settings(format string, args ...any) {
	p.Write(p.Home+"/.config/bulkhead/config.toml", fmt.Sprintf(format, args...))
}

// own installs the tests' server, and returns its path.
func (p person) own() string {
	harness.Need(p.t, "python3")
	path := p.Write(p.Root+"/programs/server.py", ownServer)
	p.must(os.Chmod(path, 0o755))
	return path
}

// ends runs a command, checks its status and that it printed each text, and returns all that it printed.
func (p person) ends(status int, args string, texts ...string) string {
	p.t.Helper()
	r := p.Run(strings.Fields(args)...)
	if r.Code != status {
		p.t.Fatalf("%s: want status %d, got %s", args, status, r)
	}
	p.has(r.Stdout+r.Stderr, texts...)
	return r.Stdout + r.Stderr
}

// session is one run, and what the model was asked in it.
type session struct {
	harness.Result
	requests []scripted.Request
}

func (s session) last() *scripted.Request { return &s.requests[len(s.requests)-1] }
func (s session) result(n int) string     { return s.last().Calls[n].Result }
func (s session) sent() string            { return string(s.last().Body) }

// run has the model make the calls one by one, and then say that it is done.
func (p person) run(flags string, calls ...scripted.Call) session {
	p.t.Helper()
	return p.runOn(scripted.Messages, flags, calls...)
}

func (p person) runOn(protocol scripted.Protocol, flags string, calls ...scripted.Call) session {
	p.t.Helper()
	model := harness.Model(p.t, func(r *scripted.Request) scripted.Reply {
		if len(r.Calls) < len(calls) {
			return scripted.Do(calls[len(r.Calls)])
		}
		return scripted.Say("all done")
	})
	cmd := p.Command(slices.Concat([]string{"run"}, protocol.Flags(model.URL), strings.Fields(flags), []string{"the task"})...)
	cmd.Env = append(cmd.Env, "BULKHEAD_FINISH_CHECK=false")
	s := session{p.Launch(cmd).Wait(), model.Requests()}
	if len(s.requests) <= len(calls) {
		p.t.Fatalf("the session ended early: %s", s.Result)
	}
	return s
}

// gave checks each call's result in turn.
func (p person) gave(s session, results ...string) {
	p.t.Helper()
	for i, want := range results {
		p.has(s.result(i), want)
	}
}

func (p person) has(got string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			p.t.Errorf("want %q in\n%.1500s", text, got)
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

// call takes the server and tool as SERVER__TOOL, and the arguments as JSON.
func call(tool, format string, args ...any) scripted.Call {
	return scripted.Call{Name: "mcp__" + tool, Args: "{" + fmt.Sprintf(format, args...) + "}"}
}

const unasked = "--profile write"
