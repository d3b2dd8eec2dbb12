//go:build linux

package agents

import (
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk/wire"
)

const clone = "git init -q && echo one >a && echo build >.gitignore && git add . && git commit -qm first"

// inRepo is a user whose workspace setUp has made.
func inRepo(t *testing.T, setUp string) *harness.User {
	t.Helper()
	return withGit(t, newUser(t, ""), setUp)
}

func withGit(t *testing.T, u *harness.User, setUp string) *harness.User {
	t.Helper()
	harness.Need(t, "git")
	u.Write(filepath.Join(u.Home, ".gitconfig"), "[user]\nname=T\nemail=t@example.com\n[init]\ndefaultBranch=main\n")
	host(t, u, setUp)
	return u
}

func host(t *testing.T, u *harness.User, script string) string {
	t.Helper()
	return strings.TrimSpace(u.In(t).Sh(script))
}

func wantHost(t *testing.T, u *harness.User, script, want string) {
	t.Helper()
	if got := host(t, u, script); got != want {
		t.Errorf("%s: want %q, got %q", script, want, got)
	}
}

// trees lists the folders of the user's worktrees.
func trees(u *harness.User) []string {
	found, _ := filepath.Glob(filepath.Join(u.Home, ".local/state/bulkhead-worktrees/*/*"))
	return found
}

func apart(part string) scripted.Call {
	return scripted.Use("task", catalog.TaskArgs{Prompt: as(part), Worktree: true})
}

func enter(name string) scripted.Call {
	return scripted.Use("enter_worktree", catalog.EnterWorktreeArgs{Name: name})
}

func leave(remove bool) scripted.Call {
	return scripted.Use("exit_worktree", catalog.ExitWorktreeArgs{Remove: remove})
}

func commit(file string) step {
	return do(harness.Bash("echo work >"+file+" && git add "+file+" && git commit -qm "+file), "")
}

func TestASubagentsCommitsArriveOnItsBranch(t *testing.T) {
	for name, flags := range map[string]func(*harness.User) []string{
		"mounts":   func(*harness.User) []string { return nil },
		"landlock": func(u *harness.User) []string { return u.OnLandlock(4) },
		"off":      func(*harness.User) []string { return []string{"--sandbox", "off"} },
	} {
		t.Run(name, func(t *testing.T) {
			u := harness.Ordinary(t)
			configure(u, "")
			withGit(t, u, clone+" && echo mine >>a")
			p := stage(t, cast{
				"main": {
					do(harness.Bash("git status --short"), "M a"), do(apart("idle"), "no new commits"), do(apart("child"), "New commits on the branch bulkhead/work-"),
					do(harness.Bash("test ! -e b && git merge --ff-only $(git branch --list 'bulkhead/*') && cat b"), "work"),
				},
				"idle":  {do(harness.Bash("cat a && ! grep mine a && git status --short && touch build"), "one")},
				"child": {commit("b")},
			})
			p.run(u, "main", 0, flags(u)...)
			p.finished()
			wantHost(t, u, "git fsck; git log --format=%s; git status --short; git worktree list | wc -l; git branch | wc -l", "b\nfirst\n M a\n1\n2")
			if left := trees(u); left != nil {
				t.Errorf("%q are left", left)
			}
		})
	}
}

func TestSubagentsInWorktreesWriteAtTheSameTime(t *testing.T) {
	u := inRepo(t, clone)
	// Each command ends only once the other has begun. The project's private home is where they meet.
	meet := func(me, other string) []step {
		return []step{do(harness.Bash("echo "+me+" >a && touch ~/"+me+" && until test -e ~/"+other+"; do sleep 0.02; done && git commit -qam "+me), "")}
	}
	p := stage(t, cast{
		"main": {together(do(apart("left"), "New commits"), do(apart("right"), "New commits"))},
		"left": meet("left", "right"), "right": meet("right", "left"),
	})
	p.run(u, "main", 0)
	p.finished()
	wantHost(t, u, "cat a; for b in $(git branch --list 'bulkhead/*'); do git show $b:a; done | sort", "one\nleft\nright")
}

func TestAWorktreeOfAWorktreeStartsFromIt(t *testing.T) {
	u := inRepo(t, clone)
	p := stage(t, cast{
		"main": {
			do(enter("outer"), "bulkhead/outer"), commit("b"), do(task("beside", ""), ""), do(apart("child"), ": 1."),
			do(harness.Bash("git merge -q $(git branch --list 'bulkhead/work-*')"), ""), do(leave(true), "bulkhead/outer: 2."),
		},
		"beside": {do(read("b"), "work")},
		"child":  {do(read("b"), "work"), commit("c")},
	})
	p.run(u, "main", 0)
	p.finished()
	wantHost(t, u, "ls; git log --format=%s bulkhead/outer; git worktree list | wc -l", "a\nc\nb\nfirst\n1")
}

func TestWorkThatOnlyAWorktreeHoldsIsKept(t *testing.T) {
	for name, c := range map[string]struct{ command, want string }{
		"untracked":   {"touch 'new\nfile'", `"new\nfile"`},
		"modified":    {"echo two >a", "Not committed:\n  a"},
		"staged":      {"echo two >a && git add a && echo one >a", "Not committed:\n  a"},
		"detached":    {"git checkout -q --detach && git commit -q --allow-empty -m e", "on no branch"},
		"a submodule": {"touch module/file", "module/"},
	} {
		t.Run(name, func(t *testing.T) {
			u := inRepo(t, clone+" && mkdir module && git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module && git commit -qm module")
			p := stage(t, cast{"main": {do(apart("child"), c.want)}, "child": {do(harness.Bash(c.command), "")}})
			p.run(u, "main", 0)
			if harness.Has(t, p.last("main").Last().Result, "child is done", "is kept"); len(trees(u)) != 1 {
				t.Errorf("the worktrees are %q", trees(u))
			}
		})
	}
}

func TestAnInterruptedSubagentsWorktreeIsKeptAndCanBeEntered(t *testing.T) {
	u := inRepo(t, clone)
	parts := cast{"main": {{calls: []scripted.Call{apart("child")}}}, "child": {do(write("draft"), ""), stall}}
	p := stage(t, parts)
	c := p.open(u, api.Owner, api.Flags{Profile: "write"}, api.Open{})
	c.prompt("main")
	p.await("child", 2)
	c.Send(api.Request{Interrupt: true})
	c.done("interrupted")
	name := filepath.Base(trees(u)[0])
	p.mu.Lock()
	parts["next"] = []step{do(enter(name), "as it was left"), do(read("draft"), "written"), do(leave(true), "draft")}
	p.mu.Unlock()
	c.prompt("next")
	c.done("done")
	p.finished("next")
	harness.Has(t, p.last("next").Calls[0].Result, "stopped before it was done", name, "draft")
}

func TestTheSessionStaysInItsWorktreeAcrossResume(t *testing.T) {
	u := inRepo(t, clone)
	p := stage(t, cast{
		"first":   {together(do(enter("fix"), "new branch bulkhead/fix"), do(write("b"), "")), do(enter("other"), "!already")},
		"resumed": {do(read("b"), "written"), do(call("git_commit", `{"message":"b","paths":["b"]}`), ""), do(leave(false), "is kept"), do(write("c"), "")},
		"outside": {do(read("c"), "written"), do(leave(false), "!not in a worktree"), do(enter("fix"), "as it was left")},
		"gone":    {do(read("c"), "written"), do(enter("fix"), "was there already"), do(read("b"), "written"), do(leave(true), "is removed")},
	})
	p.run(u, "first", 0)
	harness.Has(t, p.last("first").System, trees(u)[0])
	harness.Has(t, p.run(u, "resumed", 0, "--continue").Stderr, trees(u)[0])
	p.run(u, "outside", 0, "--continue")
	host(t, u, "git worktree remove "+trees(u)[0])
	harness.Has(t, p.run(u, "gone", 0, "--continue").Stderr, "has left its worktree")
	wantHost(t, u, "ls; git log --format=%s bulkhead/fix; git worktree list | wc -l", "a\nc\nb\nfirst\n1")
}

func TestAWorktreeFollowsTheWorkspacesLayout(t *testing.T) {
	for name, c := range map[string]struct{ setUp, at string }{
		"subfolder": {"git init -q && mkdir sub && echo one >sub/a && git add . && git commit -qm first", "sub"},
		"linked":    {"mkdir main && cd main && " + clone + " && git worktree add -q ../linked", "linked"},
		"sha256":    {strings.Replace(clone, "init", "init --object-format=sha256", 1), ""},
		"crlf":      {clone + " && git config core.autocrlf true", ""},
	} {
		t.Run(name, func(t *testing.T) {
			u := inRepo(t, c.setUp)
			u.Workspace = filepath.Join(u.Workspace, c.at)
			p := stage(t, cast{"main": {do(enter("fix"), ""), do(read("a"), "one"), commit("b"), do(leave(true), "is removed")}})
			p.run(u, "main", 0)
			wantHost(t, u, "git show bulkhead/fix:./b; test ! -e b", "work")
		})
	}
}

func TestTheUsersCommandsAndUndoFollowTheSession(t *testing.T) {
	u := inRepo(t, clone)
	p := stage(t, cast{"main": {do(enter("fix"), ""), do(write("b"), "")}})
	c := p.open(u, api.Owner, api.Flags{Profile: "write"}, api.Open{})
	c.prompt("main")
	if c.done("done").Changes == nil {
		t.Error("the turn reports no changes")
	}
	c.Send(api.Request{Exec: &wire.ExecIn{Start: &wire.ExecStart{Argv: []string{"test", "-e", "b"}}}})
	for out := c.Until(api.EventExec).Exec; out.Exit == nil || *out.Exit != 0; out = c.Until(api.EventExec).Exec {
		if out.Exit != nil {
			t.Fatalf("the command ended with %d", *out.Exit)
		}
	}
	c.Ask(api.Request{Undo: &api.Undo{}}, api.EventUndo)
	wantHost(t, u, "ls "+trees(u)[0], "a")
}

func TestATurnInAWorktreeDoesNotAdviseTheWorkspacesUndo(t *testing.T) {
	const hint = "`bulkhead undo`"
	u := inRepo(t, clone)
	harness.Has(t, u.Task(scripted.Messages, "--profile write", write("b")).Stderr, hint)
	said := u.Task(scripted.Messages, "--profile write", enter("fix"), write("c")).Stderr
	harness.Has(t, said, "1 change in the worktree (/undo")
	harness.Lacks(t, said, hint)
}
