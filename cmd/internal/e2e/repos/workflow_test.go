//go:build linux

package repos

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"bulkhead/cmd/internal/harness"
)

var layouts = map[string]struct{ setUp, at string }{
	"clone":     {clone, ""},
	"unborn":    {"git init -q", ""},
	"worktree":  {"mkdir m && cd m && " + clone + " && git worktree add -q ../w", "w"},
	"submodule": {"mkdir l && (cd l && " + clone + ") && mkdir m && cd m && " + clone + " && git submodule -q add ../l lib && git commit -qm lib", "m/lib"},
	"subfolder": {clone + " && mkdir sub && echo s >sub/s && git add . && git commit -qm sub", "sub"},
	"sha256":    {"git init -q --object-format=sha256 && " + clone, ""},
	"shallow":   {"mkdir m && (cd m && " + clone + " && git commit -qm more --allow-empty) && git clone -q --depth 1 file://$PWD/m w", "w"},
	"sparse":    {clone + " && mkdir far && echo f >far/f && git add . && git commit -qm far && git sparse-checkout set --sparse-index near", ""},
	"split":     {clone + " && git config core.splitIndex true && git update-index --index-version 4 --split-index", ""},
}

// view is what both sides must agree on.
const view = `git status --porcelain=v2 --branch | grep -v '^# branch.[ua]'; git for-each-ref refs/heads refs/tags refs/notes refs/remotes; git stash list; git ls-files -s :/
for f in MERGE_HEAD CHERRY_PICK_HEAD rebase-merge/done; do cat "$(git rev-parse --git-path $f)" 2>/dev/null || :; done`

var workflow = []string{
	"echo 1 >f; echo x >'sp ace'; git add .; git commit -qm base; git switch -qc trunk; git tag -am v1 v1",
	"git switch -qc topic; echo topic >f; git commit -qam topic; git notes add -m note; echo new >n; git add -N n",
	"git add n; git mv 'sp ace' moved; echo u >u; git stash -qu; git switch -q trunk; echo trunk >f; git commit -qam trunk",
	"! git merge topic",
	"git merge --abort; git switch -q topic; ! git rebase trunk",
	"echo both >f; git add f; GIT_EDITOR=true git rebase --continue; git stash pop -q",
	"git add -A; git commit -qm more; git switch -q trunk; git merge -q --no-ff topic -m merged; git branch -qd topic; git branch topic/b; git tag -d v1",
	"git init -q --object-format=$(git rev-parse --show-object-format) /tmp/r; git -C /tmp/r commit -qm far --allow-empty; git fetch -q /tmp/r HEAD:refs/remotes/r/main; git switch -q --detach; git commit -qm loose --allow-empty",
}

func TestTheWorkflowInEveryLayout(t *testing.T) {
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			who := harness.Ordinary
			if name == "clone" || name == "worktree" {
				who = harness.New
			}
			u := newUser(t, who, layout.setUp, layout.at)
			for _, step := range workflow {
				r := u.inside("{ " + step + "; } >&2; " + view)
				if got := u.host(view); got != strings.TrimSpace(r.Stdout) {
					t.Fatalf("after %s\noutside:\n%s\ninside: %s", step, got, r)
				}
			}
			u.host("git fsck --strict && git switch -q trunk && echo user >f && git stash -q && echo again >f && git commit -qam user && echo z >z && git add z")
			if r := u.inside(view); u.host(view) != strings.TrimSpace(r.Stdout) {
				t.Fatalf("the user's changes did not go in: %s", r)
			}
		})
	}
}

func TestSubmodulesAndWorktreesInsideTheWorkspace(t *testing.T) {
	u := newUser(t, harness.Ordinary, layouts["submodule"].setUp+" && git worktree add -q trees/one && echo trees >.git/info/exclude", "m")
	u.inside("git submodule update; git worktree prune; (cd lib; git commit -qm deep --allow-empty); git commit -qam bump; cd trees/one; git commit -qm aside --allow-empty")
	harness.Has(u.t, u.host(`test -z "$(git status -s)"; git log --format=%s main one; git -C lib log --format=%s`), "bump", "aside", "deep")
}

func TestASubfolderDeletesNothingOutside(t *testing.T) {
	u := newUser(t, harness.Ordinary, layouts["subfolder"].setUp, "sub")
	harness.Has(u.t, u.inside("test ! -e ../a; git add -A :/; git commit -qam same --allow-empty; git rm -q --cached --sparse ../a").Stderr, "not staged as deleted")
	u.host(`test -z "$(git status -s)"; git cat-file -e HEAD:a`)
}

func TestBothSidesCommit(t *testing.T) {
	u := newUser(t, harness.Ordinary, clone, "")
	// The lock keeps the sandbox's commit from crossing until the user has made theirs.
	u.host("touch .git/index.lock")
	harness.Has(u.t, u.Run("exec", "--", "sh", "-c", "echo b >b; git add b; git commit -qm ours").Stderr, "index.lock")
	u.host("rm .git/index.lock; git commit -qm theirs --allow-empty")
	harness.Has(u.t, u.inside("git branch -q gone; git log -1 --format=%s | grep theirs").Stderr, "bulkhead/main-")
	harness.Has(u.t, u.host("git log --format=%s --branches"), "ours", "theirs")
	u.inside("git branch -qD gone")
	harness.Has(u.t, u.host("git reflog refs/bulkhead/dropped"), "refs/heads/gone")
}

func TestALongCommandIsSynchronisedAsItRuns(t *testing.T) {
	u := newUser(t, harness.Ordinary, clone, "")
	running := u.Start("exec", "--", "sh", "-c", "git commit -qm early --allow-empty; until git rev-parse -q --verify reply; do sleep 0.1; done")
	harness.Eventually(t, "the commit", func() bool { return u.host("git log -1 --format=%s") == "early" })
	u.host("git tag reply")
	if r := running.Wait(); r.Code != 0 {
		t.Fatal(r)
	}
}

func TestNoCommitIsLostToKillsOrToOthers(t *testing.T) {
	u := newUser(t, harness.New, clone, "")
	random := rand.New(rand.NewPCG(1, 2))
	var made []string
	for round := range 12 {
		// A session goes on beside the one that is killed, and so does the user's git.
		commit := "echo %[1]s >%[1]s; git add %[1]s && git commit -qm %[1]s %[1]s && git rev-parse HEAD"
		victim := u.Start("exec", "--", "sh", "-c", fmt.Sprintf(commit, fmt.Sprint("v", round))+"; git tag t$$"+fmt.Sprint(round)+"; echo done >&2")
		others := []*harness.Running{victim}
		if round%3 == 0 {
			others = append(others, u.Start("exec", "--", "sh", "-c", fmt.Sprintf(commit, fmt.Sprint("s", round))))
		}
		harness.Eventually(t, "the command", func() bool { _, said := victim.Output(); return strings.Contains(said, "done") })
		tree := victim.Tree()
		others = append(others, u.Launch(u.Program("/bin/sh", "-c", fmt.Sprintf(commit, fmt.Sprint("u", round)))))
		time.Sleep(time.Duration(random.IntN(80)) * time.Millisecond)
		for _, p := range tree[:min(len(tree), 2)] {
			_ = syscall.Kill(p.PID, syscall.SIGKILL) // it may have ended
		}
		for _, r := range others {
			made = append(made, strings.Fields(r.Wait().Stdout)...)
		}
	}
	u.inside("git commit -qm last --allow-empty")
	if len(made) < 12 {
		t.Fatalf("only %d commits were made", len(made))
	}
	harness.Has(u.t, u.host("git fsck --strict >&2; git commit -qm user --allow-empty; git rev-list --branches"), made...)
}
