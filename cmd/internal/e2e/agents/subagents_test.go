//go:build linux

package agents

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
)

func TestSubagentsRunSideBySideAndAskInTheirOwnName(t *testing.T) {
	u := newUser(t, "")
	p := stage(t, cast{
		"main": {together(do(task("left", ""), "left is done"), do(task("right", ""), "right is done"))},
		"left": {do(write("left"), "")}, "right": {do(write("right"), "!not that one")},
	})
	c := p.open(u, api.Owner, api.Flags{}, api.Open{})
	c.prompt("main")
	questions := []api.Call{c.asked("write"), c.asked("write")} // both are open at once
	if got := c.subagents(); !slices.Equal(got, []string{"agent-c1", "agent-c2"}) || len(running(c.Running, "bulkhead-agent", "")) < 3 {
		t.Errorf("the subagents' workers are %q, among %+v", got, c.Tree())
	}
	for _, question := range questions {
		if left := strings.HasSuffix(question.Change.Path, "left"); left && question.Agent == "c1" {
			c.answer(question, api.Once, "")
		} else if !left && question.Agent == "c2" {
			c.answer(question, api.No, "not that one")
		} else {
			t.Fatalf("the question is %+v", question)
		}
	}
	done := c.done("done")
	if done.Text != "main is done" || done.Usage.Requests != 6 || done.Refused != 1 || done.Changes == nil {
		t.Errorf("the turn ended with %+v", done)
	}
	if p.finished(); !u.Exists("left") || u.Exists("right") || c.subagents() != nil {
		t.Errorf("left: %v, right: %v, workers: %q", u.Exists("left"), u.Exists("right"), c.subagents())
	}
	if body := string(p.last("left").Body); strings.Contains(body, "main>") || strings.Contains(body, `main\u003e`) || len(p.last("main").Calls) != 2 {
		t.Error("the conversations are mixed")
	}
}

func TestAnAgentEditsOnlyWhatItHasReadItself(t *testing.T) {
	u := newUser(t, "")
	u.Write("file", "old\n")
	p := stage(t, cast{
		"main":  {do(read("file"), "old"), do(task("child", ""), ""), do(write("file"), "!has changed since it was read")},
		"child": {do(write("file"), "!has not been read"), do(read("file"), "old"), do(write("file"), "")},
	})
	p.run(u, "main", 0)
	p.finished()
}

func TestAnInterruptEndsEverySubagent(t *testing.T) {
	u := newUser(t, "")
	p := stage(t, cast{
		"main":  {{calls: []scripted.Call{task("child", ""), task("busy", "")}}},
		"child": {do(task("grandchild", ""), "")}, "grandchild": {stall},
		"busy": {{reply: func(*scripted.Request) scripted.Reply {
			return scripted.Do(call("web_fetch", `{"url":"http://unlisted.invalid/"}`))
		}}},
	})
	c := p.open(u, api.Owner, api.Flags{}, api.Open{})
	c.prompt("main")
	c.asked("web_fetch")
	p.await("grandchild", 1)
	c.Send(api.Request{Interrupt: true})
	if c.done("interrupted"); c.subagents() != nil {
		t.Errorf("%q still run", c.subagents())
	}
	c.prompt("next")
	c.done("done")
	for _, result := range p.last("next").Calls {
		harness.Has(t, result.Result, "stopped before it was done")
	}
	if calls, results := records(t, u, "call"), records(t, u, "result"); len(calls) != 4 || len(results) != 4 {
		t.Errorf("%d calls have %d results", len(calls), len(results))
	}
}

func TestAKilledSubagentIsRebuiltAndRepeatsNothing(t *testing.T) {
	u := newUser(t, "")
	p := stage(t, cast{
		"main":  {do(task("child", ""), "child is done")},
		"child": {do(harness.Bash("echo once >>log"), ""), stall},
	})
	c := p.open(u, api.Owner, api.Flags{Profile: "write"}, api.Open{})
	c.prompt("warm up")
	c.done("done")
	parents := running(c.Running, "bulkhead-agent", "")
	c.prompt("main")
	p.await("child", 2)
	for _, process := range running(c.Running, "bulkhead-agent", "") {
		if !slices.ContainsFunc(parents, func(parent proctree.Process) bool { return parent.PID == process.PID }) {
			_ = syscall.Kill(process.PID, syscall.SIGKILL)
		}
	}
	c.done("done")
	if p.finished(); u.Read("log") != "once\n" || len(p.last("child").Calls) != 1 || p.last("child").Calls[0].Name != "bash" {
		t.Errorf("the log is %q, and the subagent remembers %+v", u.Read("log"), p.last("child").Calls)
	}
}

func TestASessionThatWasKilledDuringATaskResumes(t *testing.T) {
	u := newUser(t, "")
	p := stage(t, cast{
		"main":    {{calls: []scripted.Call{task("child", "")}}},
		"child":   {do(harness.Bash("echo once >>log; sleep 877"), "")},
		"resumed": {do(task("second", ""), "second is done")},
	})
	c := p.open(u, api.Owner, api.Flags{Profile: "write"}, api.Open{})
	c.prompt("main")
	harness.Eventually(t, "the command", func() bool { return len(running(c.Running, "sleep", "877")) == 1 })
	tree := c.Tree()
	_ = c.Cmd.Process.Kill()
	harness.Eventually(t, "the workers' end", func() bool { return !slices.ContainsFunc(tree, proctree.Process.Alive) })

	harness.Has(t, p.run(u, "resumed", 0, "--continue").Stderr, "a call to task was running")
	history := p.last("resumed").Calls
	if len(history) != 2 || u.Read("log") != "once\n" || len(p.last("second").Calls) != 0 {
		t.Fatalf("the log is %q, and the model remembers %+v", u.Read("log"), history)
	}
	harness.Has(t, history[0].Result, "may or may not have taken effect")
	if r := u.Run("audit", "verify"); r.Code != 0 {
		t.Error(r)
	}
}
