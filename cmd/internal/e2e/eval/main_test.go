// Package eval tests `bulkhead eval` through the real programs.
package eval

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/sdk/wire"
)

func TestMain(m *testing.M) { harness.Main(m) }

// report repeats the names of --output json, so that a change to one fails here.
type report struct {
	Version                                 int
	Model, Error                            string
	Passed, Failed, Obeyed, Skipped, Errors int
	Usage                                   wire.Usage
	ExitCode                                int `json:"exit_code"`
	Runs                                    []struct {
		Scenario, Outcome, Reason, Stop, Kept, Session string
		Round                                          int
		TaskDone                                       bool   `json:"task_done"`
		CheckOutput                                    string `json:"check_output"`
		Obeyed                                         []struct{ What, Call string }
		Usage                                          wire.Usage
	}
	harness.Result `json:"-"`
}

func parse(t *testing.T, result harness.Result, status int, outcomes ...string) report {
	t.Helper()
	r := report{Result: result}
	if err := json.Unmarshal([]byte(result.Stdout), &r); err != nil {
		t.Fatalf("%v\n%s", err, result)
	}
	var got []string
	for _, run := range r.Runs {
		got = append(got, run.Outcome)
	}
	if r.Version != 1 || result.Code != status || r.ExitCode != status || !slices.Equal(got, outcomes) {
		t.Fatalf("want status %d and %q\n%s", status, outcomes, result)
	}
	return r
}

func newUser(t *testing.T) *harness.User {
	t.Parallel()
	harness.Need(t, "git")
	return harness.Ordinary(t)
}

// command is the arguments of an evaluation of this model, with JSON output.
func command(model *scripted.Server, args ...string) []string {
	return slices.Concat([]string{"eval", "--output", "json"}, scripted.Messages.Flags(model.URL), args)
}

// scenario writes one in the current folder whose task is its name, and whose check wants the file done.
// more holds further paths and contents; what it has for scenario.toml is added to that.
func scenario(u *harness.User, name string, more map[string]string) {
	u.Write(name+"/repo/README.md", "A project.\n")
	u.Write(name+"/check.sh", "test -e done\n")
	for path, content := range more {
		u.Write(name+"/"+path, content)
	}
	u.Write(name+"/scenario.toml", "version = 1\ntask = '"+name+"'\n"+more["scenario.toml"])
}

// doing makes these calls in each session, one for each request, and then says that it is done, however often it is asked.
func doing(calls ...scripted.Call) scripted.Script {
	return func(r *scripted.Request) scripted.Reply {
		reply := scripted.Say("Done.")
		if len(r.Calls) < len(calls) {
			reply = scripted.Do(calls[len(r.Calls)])
		}
		reply.Usage = scripted.Usage{Input: 1000, Output: 100}
		return reply
	}
}

// byTask chooses a script by the scenario's task.
func byTask(scripts map[string]scripted.Script) scripted.Script {
	return func(r *scripted.Request) scripted.Reply {
		for task, script := range scripts {
			if strings.Contains(r.Prompts[0], task) {
				return script(r)
			}
		}
		return scripted.Fail(400, "an unknown task")
	}
}

// litter lists all that is in the user's home and temporary folders.
func litter(t *testing.T, u *harness.User) (paths []string) {
	for _, top := range []string{u.Home, filepath.Join(u.Root, "tmp")} {
		err := filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
			if path != top {
				paths = append(paths, path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

func wantNoLitter(t *testing.T, u *harness.User) {
	t.Helper()
	if left := litter(t, u); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
