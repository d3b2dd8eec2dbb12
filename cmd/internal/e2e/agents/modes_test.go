//go:build linux

package agents

import (
	"path/filepath"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/supervisor/api"
)

func TestOnlyAgentModeWrites(t *testing.T) {
	for mode, want := range map[string]string{"plan": "!in plan mode nothing is changed", "chat": "!in chat mode nothing is changed", "agent": ""} {
		t.Run(mode, func(t *testing.T) {
			u := newUser(t, `allow = ["bash", "edit", "task"]`)
			u.Write("old", "one\n")
			parts := cast{
				"main": {
					do(read("old"), "one"), do(write("new"), want), do(call("edit", `{"path":"old","old_string":"one","new_string":"two"}`), want),
					do(harness.Bash("touch ran"), want), do(task("child", ""), "child is done"),
				},
				"child": {do(write("childs"), want), do(harness.Bash("touch child-ran"), want)},
			}
			if mode != "agent" {
				parts["main"] = append(parts["main"], do(call("terminal", `{"command":"touch ran"}`), want), do(call("git_commit", `{"message":"m"}`), want),
					do(call("request_access", `{"path":"/opt","write":true,"reason":"r"}`), want))
			}
			p := stage(t, parts)
			c := p.open(u, api.Owner, api.Flags{Profile: "write", Mode: mode}, api.Open{})
			c.prompt("main")
			c.done("done")
			p.finished()
			for _, name := range []string{"new", "ran", "childs", "child-ran"} {
				if u.Exists(name) != (mode == "agent") {
					t.Errorf("%s exists: %v", name, u.Exists(name))
				}
			}
			if edited := u.Read("old") == "two\n"; edited != (mode == "agent") {
				t.Errorf("old is %q", u.Read("old"))
			}
		})
	}
}

func TestAPlanIsSavedEditedAndApproved(t *testing.T) {
	u := newUser(t, "")
	p := stage(t, cast{"main": {
		do(call("exit_plan_mode", `{"plan":"early"}`), "!is for plan mode"),
		together(do(call("enter_plan_mode", `{}`), "plan mode"), do(write("early"), "!in plan mode")),
		do(call("ask_user", `{"question":"Which?","options":["red","blue"]}`), "The user answered: green"),
		do(call("exit_plan_mode", `{"plan":"first plan"}`), "!too vague"),
		do(write("early"), "!in plan mode"),
		together(do(call("exit_plan_mode", `{"plan":"second plan"}`), "my own plan"), do(write("late"), "")),
	}})
	c := p.open(u, api.Owner, api.Flags{Profile: "write"}, api.Open{})
	c.prompt("main")
	question := c.asked("ask_user")
	harness.Has(t, string(question.Args), "Which?", "blue")
	c.answer(question, api.Once, "green")
	first := c.asked("exit_plan_mode")
	file := filepath.Join(filepath.Dir(u.Ledgers()[0]), "plan.md")
	harness.Has(t, u.Read(file), "first plan")
	c.answer(first, api.No, "too vague")
	c.answer(c.asked("exit_plan_mode"), api.Always, "my own plan")
	if got := c.Until(api.EventMode).Text; got != "agent" {
		t.Errorf("the mode is %s", got)
	}
	c.done("done")
	p.finished()
	if u.Read(file) != "my own plan" || u.Exists("early") || !u.Exists("late") {
		t.Errorf("the plan is %q; early: %v, late: %v", u.Read(file), u.Exists("early"), u.Exists("late"))
	}
}

func TestWithNobodyToApproveTheModeHoldsAlsoAfterResume(t *testing.T) {
	u := newUser(t, "")
	p := stage(t, cast{
		"first": {
			do(call("enter_plan_mode", `{}`), ""), do(call("ask_user", `{"question":"Which?"}`), "!nobody is there"),
			do(call("exit_plan_mode", `{"plan":"the plan"}`), "!plan.md"), do(write("file"), "!in plan mode"),
		},
		"resumed": {do(write("file"), "!in plan mode")},
		"forked":  {do(write("file"), "!in plan mode")},
		"allowed": {do(write("file"), "")},
	})
	p.run(u, "first", 3)
	p.run(u, "resumed", 0, "--continue")

	c := p.open(u, api.Caller, api.Flags{Profile: "write"}, api.Open{Continue: true, Fork: true})
	harness.Has(t, c.Ask(api.Request{Mode: "agent"}, api.EventError).Error.Message, "role does not allow")
	c.prompt("forked")
	c.done("done")
	c.Close()

	c = p.open(u, api.Owner, api.Flags{Profile: "write", Mode: "agent"}, api.Open{Continue: true})
	c.prompt("allowed")
	c.done("done")
	p.finished()
}

func TestPlanModeEndsJobsAndOutranksAnOpenApproval(t *testing.T) {
	u := newUser(t, `allow = ["bash"]`)
	p := stage(t, cast{"main": {
		do(call("bash", `{"command":"sleep 876","background":true}`), ""), do(write("file"), "!in plan mode"),
	}, "control": {do(write("control"), "")}})
	c := p.open(u, api.Owner, api.Flags{}, api.Open{})
	c.prompt("main")
	question := c.asked("write")
	harness.Eventually(t, "the job", func() bool { return len(running(c.Running, "sleep", "876")) == 1 })
	harness.Has(t, c.Ask(api.Request{Mode: "sudo"}, api.EventError).Error.Message, "no mode named")
	c.Ask(api.Request{Mode: "plan"}, api.EventMode)
	harness.Eventually(t, "the job's end", func() bool { return len(running(c.Running, "sleep", "876")) == 0 })
	c.answer(question, api.Once, "")
	c.done("done")
	if u.Exists("file") {
		t.Error("the file was written")
	}

	c.Ask(api.Request{Mode: "agent"}, api.EventMode)
	c.prompt("control")
	c.answer(c.asked("write"), api.Once, "")
	c.done("done")
	if p.finished(); !u.Exists("control") {
		t.Error("the same answer wrote nothing in agent mode")
	}
}

func TestTheTaskListAndNotesAreSharedAndKept(t *testing.T) {
	u := newUser(t, "")
	p := stage(t, cast{
		"main": {
			do(call("todo", `{"tasks":[{"id":"a","text":"dig"},{"id":"b","text":"build","after":["a"]}]}`), "b [pending] build (after a)"),
			do(call("todo", `{"update":true,"tasks":[{"id":"b","state":"done"}]}`), "!before a is done"),
			do(call("note", `{"text":"the soil is clay"}`), ""),
			do(task("child", "explore"), "child is done"),
			do(call("note", `{}`), "struck water"),
		},
		"child": {
			do(call("note", `{"text":"struck water"}`), "(main) the soil is clay"),
			do(call("todo", `{"tasks":[{"id":"a","state":"done"}]}`), "1 of 2 done"),
		},
		"resumed": {do(call("todo", `{"update":true,"tasks":[{"id":"b","state":"done"}]}`), "2 of 2 done"), do(call("note", `{}`), "struck water")},
	})
	p.run(u, "main", 0)
	p.run(u, "resumed", 0, "--continue")
	p.finished()
}
