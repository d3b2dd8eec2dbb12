package seatbelt

import (
	"encoding/binary"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

// Git is the same program on Linux, where the kernel can say which names it writes.
func TestGitsDailyWorkNeedsOnlyTheRecords(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	dir := t.TempDir()
	_, shell := modelOf(t, grantOf(mac(app), "bash"))
	git := func(script string) {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "EMAIL=a@example.org", "GIT_AUTHOR_NAME=A", "GIT_COMMITTER_NAME=A", "GIT_EDITOR=true"}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	git("git init -q -b main")
	events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	must(t, err)
	defer unix.Close(events)
	_, err = unix.InotifyAddWatch(events, dir+"/.git", unix.IN_CREATE|unix.IN_MODIFY|unix.IN_DELETE|unix.IN_MOVE)
	must(t, err)
	refused := func(script string) map[string]bool {
		git(script)
		names, all := map[string]bool{}, make([]byte, 1<<20)
		n, err := unix.Read(events, all)
		must(t, err)
		for all = all[:n]; len(all) > 0; {
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(all[unix.SizeofInotifyEvent-4:])
			if name := unix.ByteSliceToString(all[unix.SizeofInotifyEvent:end]); !shell.allows("file-write-create", app+"/.git/"+name) {
				names[name] = true
			}
			all = all[end:]
		}
		return names
	}
	if names := refused(`echo 1 >a; git add a; git commit -m one; git switch -c side; echo 2 >a; git commit -m two a; echo b >b; git add b; git commit -m b
		git switch main; echo 3 >a; git stash; git stash pop; git commit -am three; git cherry-pick side; git revert HEAD; git commit --amend -m again
		git merge side || git commit -am merged; git tag -a v1 -m v1; git reset --hard HEAD~; git fetch . side:copy; git pack-refs --all; git branch -f copy main`); len(names) > 0 {
		t.Errorf("git would be refused %v", names)
	}
	if names := refused("git config a.b c; git rebase -i HEAD~"); !names["config.lock"] || !names["rebase-merge"] {
		t.Errorf("the control would be refused only %v", names)
	}
}
