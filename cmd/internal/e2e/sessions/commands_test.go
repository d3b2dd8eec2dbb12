//go:build unix

package sessions

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog"
)

func TestReadingASessionShowsTextAndRunsNothing(t *testing.T) {
	t.Parallel()
	const hostile = "\x1b]0;title\x07\u202e"
	u := harness.New(t)
	if all := list(t, u); all == nil || len(all) > 0 {
		t.Fatalf("want an empty array, got %v", all)
	}
	model := harness.Model(t, scripted.Steps(
		scripted.Do(scripted.Use("bash", catalog.BashArgs{Command: "echo ran >>count; echo out$((6*7)) # " + hostile})),
		scripted.Say("The Walrus (a.*b) sleeps"+hostile)))
	harness.Expect(t, run(u, model, "find the é"+hostile), 0)
	id := list(t, u)[0].ID
	for command, says := range map[string][]string{
		"list":                      {id, "find the é"},
		"show " + id:                {"> find the é", "echo ran", "The Walrus"},
		"show --full " + id:         {"out42"},
		"replay --speed 1000 " + id: {"> find the é", "echo ran", "The Walrus (a.*b) sleeps"},
		"export " + id:              {"## User", "out42", "The Walrus"},
		"export --json " + id:       {`"id": "` + id, `\u001b]0;title`},
		"search walrus (A.*B)":      {id, "assistant"},
		"search THE É":              {id, "user"},
		"search W.lrus":             {"Nothing"},
	} {
		if out := harness.Expect(t, u.Run(strings.Fields("sessions "+command)...), 0, says...); strings.ContainsAny(out, "\x1b\x07\u202e") {
			t.Errorf("%s printed %q", command, out)
		}
	}
	if u.Read("count") != "ran\n" {
		t.Error("the command ran again")
	}
	harness.Expect(t, u.Run("sessions", "export", id, "saved.json"), 0)
	if !strings.HasPrefix(u.Read("saved.json"), "{") {
		t.Error("the file's name did not choose the format")
	}
	harness.Must(t, os.Symlink("count", filepath.Join(u.Workspace, "link.md")))
	harness.Expect(t, u.Run("sessions", "export", id, "-o", "link.md"), 1, "exists already")
	harness.Expect(t, u.Run("sessions", "replay", id, "--speed", "0"), 2)
	harness.Expect(t, u.Run("sessions", "show", "../x"), 2, "no session")
	if elsewhere := t.TempDir(); len(list(t, u, "--workspace", elsewhere)) != 0 || len(list(t, u, "--workspace", elsewhere, "--all")) != 1 {
		t.Error("the list is not the workspace's own")
	}
}

func TestPruneAndDeleteSpareASessionInUse(t *testing.T) {
	t.Parallel()
	u, model := harness.New(t), parrot(t)
	harness.Expect(t, u.Run("undo"), 1)
	harness.Expect(t, u.Run("sessions", "list", "--all"), 0, "[command] undo")
	command := list(t, u, "--all")[0].ID
	harness.Expect(t, u.Run("sessions", "show", command), 0, "undo")
	harness.Expect(t, run(u, model, "--resume", command, "go"), 2, "no conversation")
	live := open(t, u, model, api.Open{})
	live.say("one")
	age(t, ledgerOf(u, live.ID), 20)
	age(t, ledgerOf(u, command), 20)

	harness.Expect(t, u.Run("sessions", "delete", live.ID), 1, "another Bulkhead")
	harness.Expect(t, u.Run("sessions", "prune"), 0, "Deleted 0 of 2")
	harness.Expect(t, u.Run("sessions", "prune", "--older-than", "9999999d"), 2)
	harness.Expect(t, u.Run("sessions", "prune", "--older-than", "2w", "--dry-run"), 0, command, "Would delete 1 of 2")
	harness.Expect(t, u.Run("sessions", "prune", "--older-than", "19d"), 0, command, "Deleted 1 of 2")
	live.leave()
	harness.Expect(t, u.Run("sessions", "prune", "--older-than", "0"), 0, live.ID)
	if left := u.Ledgers(); len(left) > 0 {
		t.Error(left)
	}
}

func TestCleanupFreesOnlyWhatNothingNeeds(t *testing.T) {
	for name, user := range map[string]func(testing.TB) *harness.User{"root": harness.AsRoot, "ordinary": harness.Ordinary} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := user(t)
			u.NeedSandbox("auto")
			count := func(pattern string) int {
				found, _ := filepath.Glob(filepath.Join(u.Home, pattern))
				return len(found)
			}
			const commit = "git -c user.name=a -c user.email=a@a.test commit -q --allow-empty -m "
			u.Sh("mkdir -m 755 ../kept; echo mine >../kept/file; chmod 555 ../kept; for r in done stuck; do git init -q ../$r; (cd ../$r; " + commit + "one); done")
			in := func(workspace, script string) *harness.Running {
				return u.Start("exec", "--workspace", filepath.Join(u.Root, workspace), "--", "sh", "-ec", script)
			}
			harness.Expect(t, in("done", commit+"two; cd; mkdir -p mod/a; echo x >mod/a/f; ln -s "+u.Root+"/kept mod/a/link; chmod 0 mod/a; chmod 555 mod").Wait(), 0)
			harness.Expect(t, in("stuck", "git status").Wait(), 0)
			u.Sh("touch ../stuck/.git/index.lock")
			harness.Expect(t, in("stuck", "touch f; git add f; "+commit+"two").Wait(), 0, "Its work is kept")
			live := in("work", "touch started; until test -e stop; do sleep 0.1; done")
			harness.Eventually(t, "the command", func() bool { return count("../work/started") == 1 })
			u.Sh("cd ~/.local/state/bulkhead; mkdir -p prompts; for p in projects/*/workspace; do p=${p%/*}; touch prompts/${p#*/}.jsonl; done")
			u.Sh("rm -rf ../done ../stuck")
			harness.Expect(t, u.Run("projects", "list"), 0, "done (gone)", u.Workspace+"\n")

			harness.Expect(t, u.Run("--cleanup-storage"), 0, "Freed", u.Workspace+": it is in use", "never reached "+u.Root+"/stuck")
			if scratch, git, mod := count(".cache/bulkhead/*/scratch/*"), count(".local/state/bulkhead/projects/*/data/git/*"), count(".cache/bulkhead/*/home/mod"); scratch != 1 || git != 1 || mod != 0 {
				t.Errorf("%d scratch folders, %d git folders and %d module caches are left", scratch, git, mod)
			}
			if typed := count(".local/state/bulkhead/prompts/*"); typed != 1 {
				t.Errorf("the typed prompts of %d workspaces are left, and one exists", typed)
			}
			if info, err := os.Stat(u.Root + "/kept"); err != nil || info.Mode().Perm() != 0o555 || u.Read(u.Root+"/kept/file") != "mine\n" {
				t.Error("a link was followed")
			}
			u.Write("stop", "")
			harness.Expect(t, live.Wait(), 0)
			u.Sh(`for s in ~/.cache/bulkhead/*/scratch; do mkdir $s/crashed; done`)
			harness.Expect(t, u.Run("--cleanup-storage"), 0, "Scratch folders")
			if count(".cache/bulkhead/*/scratch/*") != 0 || count(".cache/bulkhead/*/home") != 1 {
				t.Error("want no scratch folder, and the caches of the workspace that exists")
			}
		})
	}
}
