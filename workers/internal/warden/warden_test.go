//go:build linux

package warden

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bulkhead/sandbox"
	"bulkhead/workers/sdk/wire"
)

// world is a workspace with a warden, and no sandbox: a call is a command between two looks.
type world struct {
	testing.TB
	*warden
	root string
	jobs bool
}

func newWorld(t testing.TB, polls bool) *world {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("git is not installed")
	}
	root, _ := filepath.EvalSymlinks(t.TempDir())
	w := &world{TB: t, root: root}
	w.start(watchArgs{wire.WatchArgs{Scope: wire.Scope{Workspace: root, Write: []string{root}, Data: t.TempDir()}, Brief: polls},
		sandbox.WardenBriefing{Cache: "/cache", Git: []string{root + "/.git"}}})
	w.sh("git init -q")
	return w
}

func (w *world) start(args watchArgs) {
	started := newWarden(args)
	w.warden, w.jobs = started, false
	w.Cleanup(func() {
		if started.store.lease.Close(); started.tree.notifier != nil {
			started.tree.notifier.close()
		}
	})
}

// beside is another session in the same workspace.
func (w *world) beside() *world {
	other := *w
	other.start(w.args)
	return &other
}

// next ends the session in order, and starts another.
func (w *world) next() {
	w.look(wire.Look{Last: true})
	w.store.lease.Close()
	w.start(w.args)
}

func (w *world) sh(command string) string {
	w.Helper()
	cmd := exec.Command("sh", "-ec", command)
	cmd.Dir, cmd.Env = w.root, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "EMAIL=a@example.org", "GIT_AUTHOR_NAME=A", "GIT_COMMITTER_NAME=A"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

func (w *world) notes(look wire.Look) string {
	w.Helper()
	look.Jobs = w.jobs
	sight := w.look(look)
	if sight.Error != "" {
		w.Fatal(sight.Error)
	}
	return strings.Join(sight.Notes, "\n")
}

func (w *world) call(command string) string {
	w.Helper()
	before := w.notes(wire.Look{Before: true})
	w.sh(command)
	w.jobs = true
	return before + w.notes(wire.Look{After: true})
}

func (w *world) hides(want ...string) {
	w.Helper()
	w.notes(wire.Look{})
	var got []string
	for _, path := range w.told.files.Paths {
		got = append(got, strings.TrimPrefix(path, w.root+"/"))
	}
	if !slices.Equal(got, want) {
		w.Errorf("hidden are %q, want %q", got, want)
	}
}

// both runs a test with the kernel's events, and with polling.
func both(t *testing.T, test func(w *world)) {
	t.Run("inotify", func(t *testing.T) { test(newWorld(t, false)) })
	t.Run("polling", func(t *testing.T) { test(newWorld(t, true)) })
}

func TestACommandCannotUnhide(t *testing.T) {
	both(t, func(w *world) {
		w.sh("mkdir a; echo K=1 > a/.env")
		w.hides("a/.env")
		w.call("git add -f a/.env; git commit -qm x; git init -q a; git -C a add .env")
		w.hides("a/.env")
		w.call("mkdir -p b/c; mv a b/c/d; ln b/c/d/.env twin; mv b/c/d/.env b/.env.example")
		w.hides("b/.env.example", "twin")
		w.next()
		w.hides("b/.env.example", "twin")
		w.call("mv twin z; rm b/.env.example; touch twin")
		w.hides("twin", "z")
		w.call("rm twin z; sleep 0.02; touch reuses-the-inode")
		w.hides()
	})
}

func TestTheUserCanTrackAHiddenFile(t *testing.T) {
	both(t, func(w *world) {
		w.sh("echo K=1 > .env")
		w.hides(".env")
		w.sh("git update-index --add --cacheinfo 100644,$(echo forged | git hash-object -w --stdin),.env")
		w.hides(".env")
		w.sh("git add .env")
		w.hides()
		w.sh("git rm -q --cached .env")
		w.hides(".env")
	})
}

func TestACommandsRepositoryVouchesForNothing(t *testing.T) {
	both(t, func(w *world) {
		w.call("git init -q a; echo K= > a/.env; git -C a add .env")
		w.next()
		w.hides()
		w.sh("echo K=real > a/.env")
		w.hides("a/.env")
	})
}

func TestContentAndLinksDecide(t *testing.T) {
	both(t, func(w *world) {
		w.sh("echo certificate > a.pem; echo K=1 > values; mkdir -p venv/.env; mkfifo b.key")
		w.hides()
		w.sh("echo -----BEGIN EC PRIVATE KEY----- >> a.pem; ln -s values .env")
		w.hides("a.pem", "values")
	})
}

func TestEveryKindOfIndexIsRead(t *testing.T) {
	for _, setUp := range []string{"", "git update-index --index-version 4", "git update-index --split-index", "touch new; git add -N new",
		"rm -rf .git; git init -q --object-format=sha256; git add a"} {
		w := newWorld(t, true)
		w.sh("mkdir -p a/long/er; touch a/1 a/long/.env a/long/er/.env a/long/er/z .env; git add a\n" + setUp)
		w.hides(".env")
	}
}

func TestLostEventsAndWatchesAreMadeUpFor(t *testing.T) {
	w := newWorld(t, false)
	w.hides()
	w.sh("touch a b")
	var queue int
	_, _ = fmt.Sscan(w.sh("cat /proc/sys/fs/inotify/max_queued_events"), &queue)
	for i := range queue + 1 {
		_ = os.Chmod(filepath.Join(w.root, "ab"[i%2:][:1]), 0o600)
	}
	w.sh("mkdir d; touch d/.env")
	w.hides("d/.env")

	w.tree.exhausted = true
	w.sh("mkdir e; touch e/.env")
	w.hides("d/.env", "e/.env")
	w.sh("touch e/id_rsa")
	if w.hides("d/.env", "e/.env", "e/id_rsa"); w.look(wire.Look{}).Watching {
		t.Error("it promises notices that cannot come")
	}
}

func TestTooManyFilesAreRefused(t *testing.T) {
	w := newWorld(t, true)
	w.sh(fmt.Sprintf("mkdir keys; cd keys; seq -f %%g.p12 0 %d | xargs touch", maxHidden))
	if got := w.look(wire.Look{}).Error; !strings.Contains(got, `"!/keys/"`) {
		t.Errorf("got %q", got)
	}
	w.args.Hide = []string{"!/keys/"}
	w.next()
	w.hides()
}

func TestEveryWayIntoTheUsersRepositoryIsUndone(t *testing.T) {
	const listing = "cd .git; cat config hooks/mine; ls -l hooks/mine | cut -c1-10; ls hooks/*; test ! -L logs/HEAD; test ! -e commondir; test ! -e config.worktree"
	for _, command := range []string{
		"ln .git/config twin; echo '[core] pager = x' >> twin",
		"rm .git/hooks/mine", "chmod -x .git/hooks/mine", "rm -r .git/hooks; mkdir h; ln -s ../h .git/hooks; cp -r keep/* h",
		"mv .git old; cp -r old .git; rm -r old; git config core.editor x",
		"mv .git/config c; ln -s ../c .git/config", "git config -f .git/config.worktree core.pager x; mv .git/config.worktree .git/hooks/x",
		"git config --unset commit.gpgsign", "git config commit.gpgsign false", "git config remote.o.url 'ext::sh -c x'", "git config remote.o.url /cache/home/r",
		"git config core.worktree ../.git/hooks", `printf '[core]\n\rpager = x\n' >> .git/config`,
		"mkdir -p .git/logs; ln -s ../config .git/logs/HEAD",
	} {
		t.Run(command, func(t *testing.T) {
			w := newWorld(t, false)
			w.sh("rm -f .git/hooks/*; git config commit.gpgsign true; echo '# a comment' >> .git/config; echo mine > .git/hooks/mine; chmod +x .git/hooks/mine; cp -r .git/hooks keep")
			want := w.sh(listing)
			if notes, got := w.call(command), w.sh(listing); got != want || !strings.Contains(notes, "put back") {
				t.Errorf("%s\ngot %s\nwant %s", notes, got, want)
			}
			if again := w.call("true"); again != "" {
				t.Error(again)
			}
		})
	}
}

func TestPointersLeadOnlyToWatchedFolders(t *testing.T) {
	both(t, func(w *world) {
		w.call("mkdir a b c d e; echo gitdir: /cache/r > a/.git; echo gitdir: ../.git > b/.GIT; ln -s /cache/r c/.git; echo gitdir: ../later/r > d/.git; echo gitdir: ../none > e/.git")
		w.call("ln -s /cache later")
		if got := w.sh("ls -d */.[gG]*"); got != "e/.git\n" {
			w.Errorf("left: %s", got)
		}
	})
}

func TestTheUsersRepositoryIsFollowedAndAJobsIsNot(t *testing.T) {
	both(t, func(w *world) {
		w.sh("git init -q own; git -C own config alias.a b")
		w.call("mv own moved; mv moved/.git/HEAD HEAD")
		w.call("mv HEAD moved/.git")
		w.sh("git init -q late; git -C late config alias.c d; git -C moved config alias.e f")
		notes := w.notes(wire.Look{})
		if got := w.sh("git -C moved config --get-regexp alias; git -C late config alias.c || true"); got != "alias.a b\nalias.e f\n" || !strings.Contains(notes, "kept") {
			w.Errorf("%s\n%s", got, notes)
		}
	})
}

func TestOneSessionDoesNotAdoptAnothersHook(t *testing.T) {
	w := newWorld(t, false)
	w.notes(wire.Look{Before: true})
	w.sh("mkdir -p .git/hooks; touch .git/hooks/planted")
	other := w.beside()
	other.notes(wire.Look{Before: true})
	w.notes(wire.Look{After: true})
	other.notes(wire.Look{After: true})
	w.sh("test ! -e .git/hooks/planted")
}

func TestADraftOfTheStateIsRemoved(t *testing.T) {
	w := newWorld(t, true)
	w.call("true")
	draft := filepath.Join(w.store.dir, ".state.json123456")
	w.sh("touch " + draft)
	w.next()
	w.call("true")
	if lstat(draft).found {
		t.Error("it is still there")
	}
}

func TestTheStoredFormatStaysReadable(t *testing.T) {
	now, err := (&store{dir: "testdata"}).load()
	if err != nil || now.Secrets[0] != (secret{"/p/a", identity{7, 8}, "/p/.env", true, true}) || !now.Repos["/p/b/.git"].Made ||
		now.Repos["/p/b/.git"].Items["config"] != (item{Sum: "ab", Mode: 0o644, Shared: true}) || !now.Repos["/p/.git"].Walled {
		t.Errorf("%+v, %v", now, err)
	}
	w := newWorld(t, true)
	w.sh(`echo '{"version":2}' > ` + w.store.path())
	if got := w.look(wire.Look{}).Error; !strings.Contains(got, "format version 2") {
		t.Errorf("got %q", got)
	}
}

// BenchmarkLooks has 100,000 files in 5,000 folders.
func BenchmarkLooks(b *testing.B) {
	w := newWorld(b, true)
	w.sh("echo K=1 > .env; for d in $(seq 100); do mkdir $d; (cd $d; mkdir $(seq 50); for e in $(seq 50); do seq -f $e/%g.go 20; done | xargs touch); done")
	time.Sleep(50 * time.Millisecond)
	for name, polls := range map[string]bool{"inotify": false, "polling": true} {
		w.args.Brief = polls
		b.Run("first/"+name, func(b *testing.B) {
			for b.Loop() {
				w.start(w.args)
				w.look(wire.Look{})
			}
		})
		b.Run("call/"+name, func(b *testing.B) {
			for b.Loop() {
				w.look(wire.Look{Before: true, Jobs: true})
				w.look(wire.Look{After: true, Jobs: true})
			}
		})
	}
}

func TestHooksInTheWorkTreeAreGuarded(t *testing.T) {
	w := newWorld(t, false)
	w.args.Mounts, w.args.Guarded = true, []string{w.root + "/not-yet"}
	w.start(w.args)
	w.sh("git init -q a; cd a; mkdir -p own .git/hooks; echo mine | tee script > own/hook; git config core.hooksPath own; ln -s ../../script .git/hooks/hook")
	w.call("mv a b; mkdir not-yet; echo theirs | tee b/script b/own/hook not-yet/hook")
	if got := w.sh("cat b/script b/own/hook; ls not-yet"); got != "mine\nmine\n" {
		t.Errorf("got %q", got)
	}
}

func TestHarmlessSettingsStayInAGuardedConfig(t *testing.T) {
	w := newWorld(t, false)
	w.args.Guarded = []string{w.root + "/.git/config", w.root + "/.git/hooks"}
	w.start(w.args)
	if notes := w.call("git remote add origin https://example.org/a; git config branch.main.remote origin"); notes != "" || w.sh("git remote") != "origin\n" {
		t.Error(notes)
	}
}

func TestAMaskThatGoesByPathIsRenewedWhenItsFileMoves(t *testing.T) {
	w := newWorld(t, true)
	w.args.Masks = true
	w.sh("echo TOKEN=one-made-up-value >.env")
	if notes := w.notes(wire.Look{Before: true}); strings.Contains(notes, "commands can read") {
		t.Errorf("it said %q", notes)
	}
	for _, step := range [][2]string{{"true", ""}, {"mv .env .env.local", ".env.local had to be hidden"}, {"rm .env.local", ".env.local is no longer hidden"}} {
		w.sh(step[0])
		if got := w.look(wire.Look{Before: true}).Restart; !strings.HasPrefix(got, step[1]) || (got == "") != (step[1] == "") {
			t.Errorf("after %s, the shell restarts since %q", step[0], got)
		}
	}
}
