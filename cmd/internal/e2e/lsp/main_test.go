//go:build linux

// Package lsp tests language servers in the real sandbox: gopls, pylsp, and one of our own that misbehaves.
package lsp

import (
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func TestMain(m *testing.M) { harness.Main(m) }

type files = map[string]string

// patient keeps a busy machine from counting as a slow server.
const patient = "lsp.timeout = 110\nlsp.wait = 110\n"

func newUser(t *testing.T, settings string, workspace files) *harness.User {
	u := harness.New(t)
	u.NeedSandbox("auto")
	configure(u, settings)
	for name, content := range workspace {
		u.Write(name, content)
	}
	return u
}

func configure(u *harness.User, settings string) {
	u.Settings("finish_check = false\n" + settings)
}

func ask(operation, path string, line int, symbol string) scripted.Call {
	return scripted.Use("lsp", catalog.LSPArgs{Operation: operation, Path: path, Line: line, Symbol: symbol})
}

func rename(path string, line int, symbol, name string) scripted.Call {
	return scripted.Use("lsp_rename", catalog.LSPRenameArgs{Path: path, Line: line, Symbol: symbol, NewName: name})
}

func find(name string) scripted.Call {
	return scripted.Use("find_definition", catalog.FindDefinitionArgs{Name: name})
}

func read(path string) scripted.Call { return scripted.Use("read", catalog.ReadArgs{Path: path}) }

func edit(path, old, fresh string) scripted.Call {
	return scripted.Use("edit", catalog.EditArgs{Path: path, Replacement: catalog.Replacement{OldString: old, NewString: fresh}})
}

// step is a call, with parts that its result has exactly once, and parts that it lacks.
type step struct {
	call       scripted.Call
	fails      bool
	has, lacks []string
}

func has(parts ...string) []string { return parts }

// run makes the calls in turn, with nobody to ask.
func run(t *testing.T, u *harness.User, flags string, steps ...step) harness.Result {
	t.Helper()
	finished := make(chan bool, 1)
	model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
		if n := len(r.Calls); n > 0 {
			s, got := steps[n-1], r.Last()
			if got.IsError != s.fails || slices.ContainsFunc(s.lacks, func(part string) bool { return strings.Contains(got.Result, part) }) ||
				slices.ContainsFunc(s.has, func(part string) bool { return strings.Count(got.Result, part) != 1 }) {
				t.Errorf("step %d, %s %s: want %q and not %q, got (error: %v)\n%s", n, got.Name, got.Args, s.has, s.lacks, got.IsError, got.Result)
			}
		}
		if len(r.Calls) == len(steps) {
			finished <- true
			return scripted.Say("done")
		}
		return scripted.Do(steps[len(r.Calls)].call)
	})
	r := u.Run(slices.Concat([]string{"run", "go"}, strings.Fields(flags), scripted.Messages.Flags(model.URL))...)
	if len(finished) == 0 {
		t.Errorf("the session did not go on to its end: %s", r)
	}
	return r
}

func wantFiles(t *testing.T, u *harness.User, want files) {
	t.Helper()
	for name, content := range want {
		if got := u.Read(name); got != content {
			t.Errorf("%s: got %q, want %q", name, got, content)
		}
	}
}

// replaced is the files after a rename that changes nothing else.
func replaced(before files, old, fresh string) files {
	after := files{}
	for name, content := range before {
		after[name] = strings.ReplaceAll(content, old, fresh)
	}
	return after
}
