//go:build unix

// Package undo tests checkpoints with the real programs.
package undo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func TestMain(m *testing.M) { harness.Main(m) }

func bash(command string) scripted.Reply {
	return scripted.Do(scripted.Use("bash", catalog.BashArgs{Command: command}))
}

func start(t *testing.T, u *harness.User, replies ...scripted.Reply) *harness.Running {
	model := harness.Model(t, scripted.Steps(append(replies, scripted.Say("Done."))...))
	return u.Start(slices.Concat([]string{"run", "--profile", "write"}, scripted.Messages.Flags(model.URL), []string{"tidy up"})...)
}

func TestUndo(t *testing.T) {
	for name, user := range map[string]func(testing.TB) *harness.User{"root": harness.AsRoot, "ordinary": harness.Ordinary} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := user(t)
			u.NeedSandbox("auto")
			sh := func(script string) {
				t.Helper()
				harness.Expect(t, u.Launch(u.Program("/bin/sh", "-ec", script)).Wait(), 0)
			}
			sh("git init -q; mkdir src; echo old | tee a b src/c; git add .; echo TOKEN=made-up-value >.env; cp .git/index ../index")
			harness.Expect(t, u.Run("undo"), 1, "nothing to undo")
			harness.Expect(t, start(t, u, scripted.Do(scripted.Use("write", catalog.WriteArgs{Path: "note", Content: "hi\n"})),
				bash("rm -r src; echo new >a; chmod 0 b; touch .envrc; mkdir ro; touch ro/f; chmod 555 ro")).Wait(), 0, "deleted src/c", "+1 -1", ".envrc: runs when")
			harness.Expect(t, u.Run("undo", "--diff"), 0, "-old\n+new")
			harness.Expect(t, u.Run("undo", "note"), 0, "remove  note")
			u.Write("a", "mine\n")
			harness.Expect(t, u.Run("undo"), 1, "leave   a", "--force")
			sh("grep mine a; grep old b; grep old src/c; grep TOKEN .env; test ! -e ro; test ! -e .envrc; cmp .git/index ../index")
			harness.Expect(t, u.Run("undo", "--force"), 0)
			sh("grep old a")
			harness.Expect(t, u.Run("undo", "--list"), 0, "undone", "tidy up")
			harness.Expect(t, u.Run("undo", "--redo"), 0)
			sh("grep mine a; test ! -e src; test -e ro/f")
			harness.Expect(t, u.Run("audit", "verify"), 0)
		})
	}
}

func TestAKilledTurnIsUndone(t *testing.T) {
	u := harness.New(t)
	u.NeedSandbox("auto")
	u.Write("a", "old")
	running := start(t, u, bash("rm a; sleep 60"))
	harness.Eventually(t, "the command", func() bool {
		_, err := os.Lstat(filepath.Join(u.Workspace, "a"))
		return err != nil
	})
	harness.Expect(t, u.Run("undo"), 1, "is changing this workspace")
	running.Crash()
	harness.Eventually(t, "the turn's end", func() bool { return strings.Contains(u.Run("undo", "--list").Stdout, "killed") })
	if harness.Expect(t, u.Run("undo"), 0, "killed"); u.Read("a") != "old" {
		t.Error("the file is not back")
	}
}

func TestAWorktreesCommitsStay(t *testing.T) {
	for _, backend := range []string{"auto", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			u := harness.New(t)
			u.NeedSandbox(backend)
			u.Write(filepath.Join(u.Home, ".gitconfig"), "[user]\nname = A\nemail = a@example.com\n")
			u.Settings("sandbox = '" + backend + "'\n")
			harness.Expect(t, u.Launch(u.Program("/bin/sh", "-ec", `git init -q ../main; cd ../main; echo '*.log' >.gitignore; echo old >kept.log
				git add -f .; git commit -qm one; git worktree add -q ../work`)).Wait(), 0)
			harness.Expect(t, start(t, u, bash("echo new >kept.log; git commit -qam two")).Wait(), 0, "changed kept.log", "HEAD has moved")
			if harness.Expect(t, u.Run("undo"), 0, "commits, branches and the index stay"); u.Read("kept.log") != "old\n" {
				t.Error("the tracked file is not back")
			}
		})
	}
}
