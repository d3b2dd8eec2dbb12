//go:build linux

// Package jobs tests jobs, terminals, ports and hints with the real programs.
package jobs

import (
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestMain(m *testing.M) { harness.Main(m) }

// step is a call, and what its result must hold.
type step struct{ tool, args, want string }

// play has a model make the calls in turn. It returns their results, and how the run ended.
func play(t *testing.T, u *harness.User, flags string, steps ...step) ([]string, harness.Result) {
	t.Helper()
	var replies []scripted.Reply
	for _, s := range steps {
		replies = append(replies, scripted.Do(scripted.Call{Name: s.tool, Args: s.args}))
	}
	model := harness.Model(t, scripted.Steps(append(replies, scripted.Say("done"))...))
	r := u.Run(append(strings.Fields("run --profile write "+flags+" go"), scripted.Chat.Flags(model.URL)...)...)
	requests := model.Requests()
	if r.Code != 0 || len(requests) != len(steps)+1 {
		t.Fatal(r)
	}
	var results []string
	for i, call := range requests[len(steps)].Calls {
		if results = append(results, call.Result); !strings.Contains(call.Result, steps[i].want) {
			t.Errorf("%s %s: no %q in\n%s", call.Name, call.Args, steps[i].want, call.Result)
		}
	}
	return results, r
}

// user finds only the system's programs, which every uid can run.
func user(t *testing.T, kind func(testing.TB) *harness.User, programs ...string) *harness.User {
	t.Helper()
	u := kind(t)
	u.Env = append(u.Env, "PATH=/usr/bin:/bin")
	for _, program := range programs {
		harness.Need(t, "/usr/bin/"+program)
	}
	return u
}
