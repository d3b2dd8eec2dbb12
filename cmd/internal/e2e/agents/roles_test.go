//go:build linux

package agents

import (
	"slices"
	"testing"

	"bulkhead/cmd/internal/harness"
)

func role(limits string) string {
	return "---\ndescription: A role.\n" + limits + "\n---\nMind the gap.\n"
}

func TestARoleOnlyNarrows(t *testing.T) {
	u := newUser(t, `allow = ["bash", "edit"]`)
	u.Write("file", "text\n")
	u.Write(".agents/roles/explore.md", role("effects: read, write, exec, net"))
	u.Write(".agents/roles/everything.md", role("effects: read, write, exec, net\ntools: reading, editing, shell, subagents"))
	u.Write(".agents/roles/reader.md", role("tools: reading, task"))
	p := stage(t, cast{
		"main": {
			do(task("explorer", " Explore"), "explorer is done"), do(task("reader", "reader"), "reader is done"),
			do(task("free", "everything"), "free is done"), do(task("nobody", "missing"), "!no role named"),
		},
		"explorer": {
			do(read("file"), "text"), do(write("denied"), "!the role explore"), do(harness.Bash("touch denied"), "!the role explore"),
			do(call("job_stop", `{"id":1}`), "!not among your tools"), do(task("under explorer", "everything"), ""),
		},
		"under explorer": {do(write("denied"), "!does not allow"), do(harness.Bash("touch denied"), "!does not allow")},
		"reader":         {do(write("denied"), "!not among your tools"), do(task("under reader", "everything"), "")},
		"under reader":   {do(read("file"), "text"), do(harness.Bash("touch denied"), "!not among your tools")},
		"free":           {do(write("written"), ""), do(harness.Bash("touch ran"), "")},
	})
	p.run(u, "main", 0)
	if p.finished(); u.Exists("denied") || !u.Exists("written") || !u.Exists("ran") {
		t.Errorf("denied: %v, written: %v, ran: %v", u.Exists("denied"), u.Exists("written"), u.Exists("ran"))
	}
	if r := p.last("explorer"); r.Offers("write") || r.Offers("bash") || !r.Offers("grep") {
		t.Error("explore is offered the wrong tools")
	}
}

func TestSubagentsNestOnlyTwoDeepAndCannotSpeakForTheSession(t *testing.T) {
	u := newUser(t, "")
	const no = "!not among your tools"
	p := stage(t, cast{
		"main": {do(task("child", ""), "child is done")},
		"child": {together(
			do(call("ask_user", `{"question":"Which?"}`), no), do(call("enter_plan_mode", `{}`), no), do(call("exit_plan_mode", `{"plan":"p"}`), no),
			do(call("request_access", `{"path":"/opt"}`), no), do(task("grandchild", ""), "grandchild is done"),
		)},
		"grandchild": {do(task("too deep", ""), no)},
	})
	p.run(u, "main", 0)
	if p.finished(); len(p.requests("too deep")) > 0 || p.last("grandchild").Offers("task") {
		t.Error("a third level was offered or started")
	}
}

func TestToolsetsBindTheSessionAndItsSubagents(t *testing.T) {
	u := newUser(t, `tools = ["Reading", "task", "write"]`)
	p := stage(t, cast{
		"main":  {do(harness.Bash("touch ran"), "!not among your tools"), do(write("one"), ""), do(task("child", "general"), "")},
		"child": {do(harness.Bash("touch ran"), "!not among your tools"), do(write("two"), "")},
	})
	p.run(u, "main", 0)
	p.finished()
	for _, part := range []string{"main", "child"} {
		if r := p.last(part); !r.Offers("grep") || slices.ContainsFunc([]string{"edit", "bash", "todo", "web_fetch"}, r.Offers) {
			t.Errorf("%s is offered the wrong tools", part)
		}
	}
	configure(u, `tools = ["reeding"]`)
	if r := u.Run(p.args("main")...); r.Code != 2 {
		t.Errorf("a misspelt toolset: %s", r)
	}
}

func TestARuleCanDenySubagents(t *testing.T) {
	u := newUser(t, `deny = ["task"]`)
	p := stage(t, cast{"main": {do(task("child", ""), "!refused")}})
	if p.run(u, "main", 0); len(p.requests("child")) > 0 {
		t.Error("the subagent ran")
	}
}
