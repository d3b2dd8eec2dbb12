//go:build linux

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/supervisor/api"
)

func TestTheWorkspaceIsOutOfAWorktreesReach(t *testing.T) {
	for _, granted := range []string{"nothing", "--allow-read", "--allow-write"} {
		t.Run(granted, func(t *testing.T) {
			u := inRepo(t, "mkdir app && cd app && "+clone+" && echo untracked >notes")
			u.NeedSandbox("on")
			var flags []string
			if granted != "nothing" {
				flags = []string{granted, u.Workspace}
			}
			u.Workspace = filepath.Join(u.Workspace, "app")
			tries := func(file, want string) step {
				at := func(name string) string { return filepath.Join(u.Workspace, name) }
				return together(do(write(at(file)), want), do(read(at("notes")), want), do(harness.Bash("echo more >>"+at("a")+" && cat "+at("notes")), want))
			}
			p := stage(t, cast{"main": {
				do(enter("fix"), ""), tries("denied", "!"), commit("b"),
				do(harness.Bash("git update-ref refs/heads/main HEAD"), ""), do(leave(true), "is removed"), tries("written", ""),
			}})
			p.run(u, "main", 0, flags...)
			wantHost(t, u, "ls; cat a; git show bulkhead/fix:b; git log --format=%s", "a\nnotes\nwritten\none\nmore\nwork\nfirst")
		})
	}
}

func TestNothingThatTheRepositoryNamesRunsForAWorktree(t *testing.T) {
	// Each would leave its mark in the git folder, which the worktree worker can write and a command cannot.
	u := inRepo(t, clone+` && echo 'a filter=mark' >.gitattributes && git add . && git commit -qm filter
		mark="echo \$0 >>$PWD/.git/ran"
		for hook in post-checkout reference-transaction post-index-change monitor; do printf '#!/bin/sh\n%s\n' "$mark" >.git/hooks/$hook; done
		chmod +x .git/hooks/*
		git config filter.mark.smudge "$mark; cat"; git config filter.mark.clean "$mark; cat"; git config core.fsmonitor $PWD/.git/hooks/monitor`)
	p := stage(t, cast{
		"main":  {do(apart("idle"), "is removed"), do(apart("child"), "Not committed")},
		"child": {do(read("a"), "one"), do(call("write", `{"path":"a","content":"two\n"}`), "")},
	})
	if p.run(u, "main", 0); u.Exists(".git/ran") {
		t.Errorf("these ran:\n%s", u.Read(".git/ran"))
	}
	host(t, u, "git worktree add -q ../control")
	harness.Has(t, u.Read(".git/ran"), "post-checkout", "reference-transaction", "cat")
}

func TestRulesForTheWorkspacesFilesHoldInAWorktree(t *testing.T) {
	u := inRepo(t, "echo classified >secret && echo classified >other && "+clone)
	configure(u, fmt.Sprintf(`deny = ["read(%s/secret)", "read(other)", "edit(%[1]s/new)"]`, u.Workspace))
	p := stage(t, cast{"main": {
		do(enter("fix"), ""), do(read("a"), "one"), do(read("secret"), "!rule"), do(read("other"), "!rule"), do(write("new"), "!rule"), do(write("free"), ""),
		do(call("grep", `{"pattern":"classif.ed"}`), ""),
	}})
	if p.run(u, "main", 0); strings.Contains(string(p.last("main").Body), "classified") {
		t.Error("a barred file was read")
	}
}

func TestAWorktreeIsAWrite(t *testing.T) {
	u := inRepo(t, clone)
	p := stage(t, cast{
		"planning":   {do(enter("fix"), "!in plan mode"), do(apart("child"), "!in plan mode")},
		"unattended": {do(enter("fix"), "!nobody is there"), do(apart("child"), "!nobody is there"), do(task("explorer", "explore"), "")},
		"explorer":   {do(apart("child"), "!the role explore"), do(enter("fix"), "!the role explore")},
		"approved":   {do(apart("child"), "child is done"), do(enter("fix"), ""), do(write("b"), "!refused")},
		"child":      {do(leave(true), "!not among your tools")},
	})
	c := p.open(u, api.Owner, api.Flags{Profile: "write", Mode: "plan"}, api.Open{})
	c.prompt("planning")
	c.done("done")
	p.run(u, "unattended", 3, "--profile", "ask")
	wantHost(t, u, "git branch; git worktree list | wc -l", "* main\n1")

	c = p.open(u, api.Owner, api.Flags{}, api.Open{})
	c.prompt("approved")
	c.answer(c.asked("task"), api.Once, "")
	c.answer(c.asked("enter_worktree"), api.Once, "")
	c.answer(c.asked("write"), api.No, "")
	c.done("done")
	p.finished()
}

func TestWhatForbidsWorktreesBindsATask(t *testing.T) {
	u := inRepo(t, clone)
	p := stage(t, cast{
		"narrowed": {do(apart("child"), "!needs enter_worktree"), do(call("task", `{"prompt":""}`), "!bad arguments")},
		"allowed":  {do(apart("child"), "child is done")},
		"denied":   {do(apart("child"), "!the rule enter_worktree denies it")},
		"child":    {},
	})
	p.run(u, "narrowed", 0, "--profile", "write", "--tools", "task")
	p.run(u, "allowed", 0, "--profile", "write", "--tools", "task,worktrees")
	configure(u, `deny = ["enter_worktree"]`)
	p.run(u, "denied", 0, "--profile", "write")
	p.finished()
}

func TestJobsEndWithTheirRightToWrite(t *testing.T) {
	u := inRepo(t, clone)
	job := func(seconds string) step {
		return do(call("bash", `{"command":"sleep `+seconds+`","background":true}`), "")
	}
	p := stage(t, cast{"before": {job("871")}, "inside": {do(enter("fix"), ""), job("872")}})
	c := p.open(u, api.Owner, api.Flags{Profile: "write"}, api.Open{})
	await := func(seconds string, want int) {
		harness.Eventually(t, "sleep "+seconds, func() bool { return len(running(c.Running, "sleep", seconds)) == want })
	}
	c.prompt("before")
	c.done("done")
	await("871", 1)
	c.prompt("inside")
	c.done("done")
	await("871", 0)
	await("872", 1)
	c.Ask(api.Request{Mode: "plan"}, api.EventMode)
	await("872", 0)
}

func TestAGrantForOneTurnLapsesOnBothSidesOfAWorktree(t *testing.T) {
	u := inRepo(t, clone)
	file := u.Write(filepath.Join(u.Root, "lent", "file"), "lent\n")
	p := stage(t, cast{
		"first":  {do(call("request_access", fmt.Sprintf(`{"path":%q,"reason":"r"}`, filepath.Dir(file))), ""), do(enter("fix"), ""), do(read(file), "lent")},
		"second": {do(read(file), "!outside"), do(leave(false), ""), do(read(file), "!outside")},
	})
	c := p.open(u, api.Owner, api.Flags{Profile: "write"}, api.Open{})
	c.prompt("first")
	c.answer(c.asked("request_access"), api.Once, "")
	c.done("done")
	c.prompt("second")
	c.done("done")
	p.finished()
}

func TestAWorktreeIsRefusedWithItsReason(t *testing.T) {
	for want, setUp := range map[string]string{
		"not in a git repository": "true", "no commit": "git init -q",
		"git is read-only": clone + " && echo '*.bin filter=lfs' >.gitattributes",
	} {
		t.Run(want, func(t *testing.T) {
			p := stage(t, cast{"main": {do(enter(""), "!"+want), do(apart("child"), "!"+want), do(write("file"), "")}})
			p.run(inRepo(t, setUp), "main", 0)
		})
	}
	t.Run("names", func(t *testing.T) {
		var bad []step
		for _, name := range []string{"..", "a/../../b", "-b", "a b", "a.lock", strings.Repeat("a", 41)} {
			bad = append(bad, do(enter(name), "!cannot name a worktree"))
		}
		stage(t, cast{"main": {together(bad...), do(enter("Fix_1-a"), "")}}).run(inRepo(t, clone), "main", 0)
	})
	t.Run("a link for the workspace", func(t *testing.T) {
		u := inRepo(t, "mkdir ../outside && ln -s $PWD/../outside sub && "+clone+" && rm sub && mkdir sub")
		u.Workspace = filepath.Join(u.Workspace, "sub")
		stage(t, cast{"main": {do(enter("fix"), "!a link"), do(write("file"), "")}}).run(u, "main", 0)
		if written, _ := os.ReadDir(filepath.Join(u.Root, "outside")); len(written) > 0 || !u.Exists("file") || trees(u) != nil {
			t.Errorf("outside is %v, and the worktrees are %q", written, trees(u))
		}
	})
	t.Run("a writable place", func(t *testing.T) {
		u := inRepo(t, clone)
		u.NeedSandbox("on")
		stage(t, cast{"main": {do(enter("fix"), "!no place for worktrees")}}).run(u, "main", 0, "--allow-write", u.Home)
	})
	t.Run("landlock under a granted folder", func(t *testing.T) {
		u := inRepo(t, "mkdir app && cd app && "+clone)
		flags := append(u.OnLandlock(4), "--allow-read", u.Workspace)
		u.Workspace = filepath.Join(u.Workspace, "app")
		stage(t, cast{"main": {do(enter("fix"), "!inside a granted folder")}}).run(u, "main", 0, flags...)
	})
	t.Run("in use", func(t *testing.T) {
		u := inRepo(t, clone)
		p := stage(t, cast{"first": {do(enter("fix"), "")}, "second": {do(enter("fix"), "!another session")}, "third": {do(enter("fix"), "")}})
		c := p.open(u, api.Owner, api.Flags{Profile: "write"}, api.Open{})
		c.prompt("first")
		c.done("done")
		p.run(u, "second", 0)
		c.Close()
		p.run(u, "third", 0)
	})
}
