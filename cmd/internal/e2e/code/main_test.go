// Package code tests diagnostics, symbols, notebooks and the config tool, with real toolchains in the real sandbox.
package code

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

func newUser(t *testing.T, settings string, workspace files) *harness.User {
	u := harness.New(t)
	u.NeedSandbox("auto")
	u.Settings("finish_check = false\n" + settings)
	for name, content := range workspace {
		u.Write(name, content)
	}
	return u
}

func read(path string) scripted.Call { return scripted.Use("read", catalog.ReadArgs{Path: path}) }

func edit(path, old, fresh string) scripted.Call {
	return scripted.Use("edit", catalog.EditArgs{Path: path, Replacement: catalog.Replacement{OldString: old, NewString: fresh}})
}

func diagnose(paths ...string) scripted.Call {
	return scripted.Use("diagnostics", catalog.DiagnosticsArgs{Paths: paths})
}

// step is a call, with parts that its result has and lacks.
type step struct {
	call       scripted.Call
	fails      bool
	has, lacks []string
}

func has(parts ...string) []string { return parts }

// run makes the calls in turn, with nobody to ask.
func run(t *testing.T, u *harness.User, profile string, code int, steps ...step) {
	t.Helper()
	model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
		if n := len(r.Calls); n > 0 {
			s, got := steps[n-1], r.Last()
			in := func(part string) bool { return strings.Contains(got.Result, part) }
			if got.IsError != s.fails || slices.ContainsFunc(s.lacks, in) || slices.ContainsFunc(s.has, func(part string) bool { return !in(part) }) {
				t.Errorf("step %d, %s %s: want %q and not %q, got (error: %v)\n%s", n, got.Name, got.Args, s.has, s.lacks, got.IsError, got.Result)
			}
		}
		if len(r.Calls) == len(steps) {
			return scripted.Say("done")
		}
		return scripted.Do(steps[len(r.Calls)].call)
	})
	if r := u.Run(slices.Concat([]string{"run", "--profile", profile, "go"}, scripted.Messages.Flags(model.URL))...); r.Code != code {
		t.Errorf("want exit status %d, got %s", code, r)
	}
}
