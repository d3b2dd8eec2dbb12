//go:build linux

// Package mcp tests MCP servers with the real programs: the protocol's own reference
// servers and conformance suite, and servers of the tests' own that misbehave.
package mcp

import (
	_ "embed"
	"fmt"
	"os"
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

func (p person) settings(format string, args ...any) {
	p.Settings(fmt.Sprintf(format, args...))
}

// own installs the tests' server, and returns its path.
func (p person) own() string {
	harness.Need(p.t, "python3")
	path := p.Write(p.Root+"/programs/server.py", ownServer)
	harness.Must(p.t, os.Chmod(path, 0o755))
	return path
}

// ends runs a command, checks its status and that it printed each text, and returns all that it printed.
func (p person) ends(status int, args string, texts ...string) string {
	p.t.Helper()
	r := p.Run(strings.Fields(args)...)
	if r.Code != status {
		p.t.Fatalf("%s: want status %d, got %s", args, status, r)
	}
	harness.Has(p.t, r.Stdout+r.Stderr, texts...)
	return r.Stdout + r.Stderr
}

func (p person) run(flags string, calls ...scripted.Call) harness.Session {
	p.t.Helper()
	return p.Task(scripted.Messages, flags, calls...)
}

// gave checks each call's result in turn.
func (p person) gave(s harness.Session, results ...string) {
	p.t.Helper()
	for i, want := range results {
		harness.Has(p.t, s.Gave(i), want)
	}
}

// call takes the server and tool as SERVER__TOOL, and the arguments as JSON.
func call(tool, format string, args ...any) scripted.Call {
	return scripted.Call{Name: "mcp__" + tool, Args: "{" + fmt.Sprintf(format, args...) + "}"}
}

const unasked = "--profile write"
