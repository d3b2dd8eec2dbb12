package hidden

import (
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

// hook writes a hook that leaves a marker in the home folder of whoever runs it.
func hook(path string) string {
	return `printf '#!/bin/sh\ntouch "$HOME/ran"\n' > ` + path + " && chmod +x " + path
}

const commit = "git -c user.name=A -c user.email=a@example.org commit -q --allow-empty -m x"

// ran reports whether the marker is there, and removes it.
func (p person) ran() bool { return p.host(`rm "$HOME/ran" 2>/dev/null && echo yes; true`) != "" }

func TestARepositoryThatACommandMakesRunsNothing(t *testing.T) {
	p := newPerson(t, harness.Ordinary, "bwrap")
	for _, c := range []struct{ name, plant, use string }{
		{"hook", "git init -q D && " + hook("D/.git/hooks/pre-commit"), "cd D && " + commit},
		{"config", `git init -q D && git -C D config core.fsmonitor 'touch "$HOME/ran"; false'`, "git -C D status"},
		{"include", `git init -q D && git config -f D/more alias.x '!touch "$HOME/ran"' && git -C D config include.path ../more`, "git -C D x; git -C D status"},
		{"bare", `git init -q --bare D && git -C D config alias.x '!touch "$HOME/ran"'`, "git -C D x; git -C D branch"},
		{"pointer", "git init -q --separate-git-dir D.store D && " + hook("D.store/hooks/pre-commit"), "cd D && " + commit},
		{"linked hooks", "git init -q D && mv D/.git/hooks D/h && ln -s ../h D/.git/hooks && " + hook("D/h/pre-commit"), "cd D && " + commit},
		{"read-only", "git init -q D && " + hook("D/.git/hooks/pre-commit") + " && chmod 111 D/.git/hooks && chmod 311 D", "cd D && " + commit},
		{"rebase", "git init -q D && cd D && " + commit + " && " + commit + ` && GIT_SEQUENCE_EDITOR='f() { printf "break\nexec touch \$HOME/ran\n" > "$1"; }; f' git rebase -qi HEAD~`, "git -C D rebase --continue"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := person{p.In(t), t, p.backend}
			in := func(dir, command string) string {
				return strings.NewReplacer(" D", " "+strings.ReplaceAll(dir+c.name, " ", "")).Replace(command)
			}
			r := p.Run("exec", "--sandbox", p.backend, "--", "sh", "-c", in("made-", c.plant))
			if p.host(in("made-", c.use)); p.ran() || r.Code != 0 || !strings.Contains(r.Stderr, "set aside") {
				t.Errorf("the user's git ran it, or nothing was said: %s", r)
			}
			p.host(in("own-", c.plant))
			p.Run("exec", "--sandbox", p.backend, "--", "true")
			if p.host(in("own-", c.use)); !p.ran() {
				t.Error("the same repository, made by the user, ran nothing")
			}
		})
	}
}

func TestOrdinaryRepositoriesAreLeftAlone(t *testing.T) {
	p := newPerson(t, harness.Ordinary, "bwrap")
	p.session(nil, bash("set -e; git init -q a; cd a; "+commit+"; git clone -q . ../b; git worktree add -q ../tree; "+
		"git -c protocol.file.allow=always submodule -q add ../b sub; git remote add origin git@example.org:a/b; echo fine").gives("fine").without("[bulkhead]"))
	p.host("git -C tree status && git -C a/sub status && git -C b pull -q")
}

func TestFileToolsCannotPlantARepository(t *testing.T) {
	p := newPerson(t, harness.Ordinary, "bwrap")
	p.session(nil, write("d/config", "[alias]\nx = !touch $HOME/ran\n"), write("d/objects/a", ""), write("d/HEAD", "ref: refs/heads/main\n"),
		write("d/refs/a", "").gives("set aside", "alias.x"))
	if p.host("git -C d x; true"); p.ran() {
		t.Error("the user's git ran it")
	}
}

func TestTheUsersRepositoriesArePutBack(t *testing.T) {
	for backend, dir := range map[string]string{"bwrap": "node_modules/a/b/c/nested", "landlock": ".", "off": "."} {
		t.Run(backend, func(t *testing.T) {
			p := newPerson(t, harness.Ordinary, backend)
			cd := "cd " + dir + " && "
			p.host("git init -q node_modules/a/b/c/nested && " + cd + `mkdir own && git config core.hooksPath own && printf '#!/bin/sh\necho mine >> ran\n' > own/post-commit && chmod +x own/*`)
			p.session(nil,
				bash("("+cd+hook("own/post-commit")+" && "+hook("own/pre-commit")+")").gives("put back", "own/pre-commit"),
				bash("("+cd+`git config core.fsmonitor 'touch $HOME/ran' && git config branch.main.remote origin)`).gives("put back", "core.fsmonitor"),
				bash("true").after(cd+"git config alias.mine status").without("put back"),
				bash("("+cd+"echo ../elsewhere > .git/commondir)").gives("put back", "commondir"),
			)
			got := p.host(cd + commit + " && git mine -s >/dev/null && cat ran && git config branch.main.remote")
			if p.ran() || got != "mine\norigin\n" {
				t.Errorf("the user's git ran the marker, or lost something: %q", got)
			}
		})
	}
}

func TestWhatACrashLeftIsSetAsideAtTheNextStart(t *testing.T) {
	p := newPerson(t, harness.Ordinary, "bwrap")
	running := p.Start("exec", "--", "sh", "-c", "git init -q d && "+hook("d/.git/hooks/pre-commit")+" && touch ready && sleep 600")
	harness.Eventually(t, "the hook", func() bool { return p.Exists("ready") })
	running.Crash()
	if p.host("cd d && " + commit); !p.ran() {
		t.Fatal("the crash left nothing to set aside")
	}
	r := p.session(nil)
	if p.host("cd d && " + commit); p.ran() || !strings.Contains(r.Stderr, "set aside") {
		t.Errorf("the hook still runs, or nothing was said: %s", r)
	}
}

func TestAWorktreesRepositoryIsPutBackOnLandlock(t *testing.T) {
	p := newPerson(t, harness.Ordinary, "landlock")
	p.host("git worktree add -q ../tree")
	p.session([]string{"--workspace", p.Root + "/tree"},
		bash(commit+" && git branch more && echo fine").gives("fine").without("put back"),
		bash(hook("../work/.git/hooks/pre-commit")+" && git config core.pager x && git config -f ../work/.git/worktrees/tree/config.worktree core.editor x").
			gives("put back", "pre-commit", "core.pager", "core.editor"))
	if p.host(commit); p.ran() {
		t.Error("the user's git ran the hook")
	}
}

func TestWhatTheLastLookFindsIsShown(t *testing.T) {
	const nested = "node_modules/a/b/c/nested"
	p := newPerson(t, harness.Ordinary, "bwrap")
	p.host("git init -q " + nested)
	r := p.session(nil,
		bash("(until [ -e go ]; do sleep 0.02; done; git -C "+nested+" config core.editor job; touch done) >/dev/null 2>&1 &"),
		read("file").after("touch go; until [ -e done ]; do sleep 0.02; done"))
	if !strings.Contains(r.Stderr, "core.editor") {
		t.Errorf("nothing was said: %s", r)
	}
}
