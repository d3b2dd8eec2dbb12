//go:build linux

// Package debug tests the debug tool with Delve and debugpy, in the real sandbox.
package debug

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func TestMain(m *testing.M) { harness.Main(m) }

type (
	files = map[string]string
	args  = catalog.DebugArgs
)

func newUser(t *testing.T, settings string, workspace files) *harness.User {
	t.Parallel()
	u := harness.New(t)
	u.NeedSandbox("auto")
	u.Settings("finish_check = false\ndiagnostics = false\n" + settings)
	for name, content := range workspace {
		u.Write(name, content)
	}
	return u
}

// needDebugpy has the user's Python be the system's.
func needDebugpy(t *testing.T, u *harness.User) {
	if err := exec.Command("/usr/bin/python3", "-c", "import debugpy, pytest").Run(); err != nil {
		harness.Missing(t, "python3-debugpy and python3-pytest are not installed: %v", err)
	}
	u.Env = append(u.Env, "PATH=/usr/bin:"+os.Getenv("PATH"))
}

func at(places ...string) (points []catalog.Breakpoint) {
	for _, place := range places {
		where, condition, _ := strings.Cut(place, " if ")
		points = append(points, catalog.Breakpoint{At: where, If: condition})
	}
	return points
}

// step is a call, with parts that its result has. A part that starts with ! must be absent.
type step struct {
	call  scripted.Call
	fails bool
	parts []string
}

func does(a args, parts ...string) step  { return step{scripted.Use("debug", a), false, parts} }
func fails(a args, parts ...string) step { return step{scripted.Use("debug", a), true, parts} }

func bash(command string, parts ...string) step {
	return step{scripted.Use("bash", catalog.BashArgs{Command: command}), false, parts}
}

// run makes the calls in turn, with nobody to ask.
func run(t *testing.T, u *harness.User, flags []string, steps ...step) {
	t.Helper()
	done := 0
	model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
		if done = len(r.Calls); done > 0 {
			s, got := steps[done-1], r.Last()
			t.Logf("%s\n%s", got.Args, got.Result)
			wrong := func(part string) bool {
				text, absent := strings.CutPrefix(part, "!")
				return strings.Contains(got.Result, text) == absent
			}
			if got.IsError != s.fails || slices.ContainsFunc(s.parts, wrong) {
				t.Errorf("STEP %d: want %q, and an error: %v", done, s.parts, s.fails)
			}
		}
		if done == len(steps) {
			return scripted.Say("done")
		}
		return scripted.Do(steps[done].call)
	})
	if r := u.Run(slices.Concat([]string{"run", "--profile", "write", "go"}, flags, scripted.Messages.Flags(model.URL))...); r.Code != 0 || done != len(steps) {
		t.Errorf("after %d steps: %s", done, r)
	}
}
