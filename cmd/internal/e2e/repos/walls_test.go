//go:build linux

package repos

import (
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func TestNothingWrittenInsideRunsOutside(t *testing.T) {
	const hook = `printf '#!/bin/sh\ntouch ../marker\n' >`
	const commit = "git commit -qm x --allow-empty"
	for name, c := range map[string]struct{ setUp, plant, use string }{
		"hook":        {":", hook + ".git/hooks/pre-commit; chmod +x .git/hooks/pre-commit", commit},
		"config":      {":", "git config core.fsmonitor 'touch ../marker'", "git status"},
		"husky":       {"mkdir -p .husky/_; printf '#!/bin/sh\\nsh .husky/pre-commit\\n' >.husky/_/pre-commit; chmod +x .husky/_/*; : >.husky/pre-commit; git config core.hooksPath .husky/_", hook + ".husky/pre-commit", commit},
		"unmade":      {"git config core.hooksPath tools/hooks", "mkdir -p tools/hooks; " + hook + "tools/hooks/pre-commit; chmod +x tools/hooks/*", commit},
		"linked hook": {"echo '#!/bin/sh' >check; chmod +x check; ln -s ../../check .git/hooks/pre-commit", hook + "check", commit},
		"include":     {": >shared; git config include.path ../shared", "git config -f shared core.fsmonitor 'touch ../marker'", "git status"},
		"todo":        {commit, "GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -i HEAD~ -x 'touch ../marker'", "git rebase --continue"},
		"nested":      {"git init -q apps/b", "git -C apps/b config core.fsmonitor 'touch ../../../marker'", "git -C apps/b status"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, harness.Ordinary, clone+"; "+c.setUp+"; cp -a . ../control", "")
			u.inside("(" + c.plant + ") || :; git status")
			if u.host("("+c.use+") >&2 || :; test ! -e ../marker || echo ran") != "" {
				t.Fatal("the user's git ran it")
			}
			u.host("cd ../control; " + c.plant + "; " + c.use + "; test -e ../marker")
		})
	}
}

func TestTheProjectsHooksRun(t *testing.T) {
	for _, name := range []string{"clone", "worktree", "subfolder"} {
		u := newUser(t, harness.Ordinary, layouts[name].setUp, layouts[name].at)
		u.host(`h=$(git rev-parse --git-path hooks)/pre-commit; printf '#!/bin/sh\necho refused >&2; exit 1\n' >$h; chmod +x $h`)
		harness.Has(u.t, u.inside("if git commit -qm no --allow-empty; then exit 1; fi").Stderr, "refused")
	}
}

const tokens = `git config remote.origin.url https://me:SECRET@example.com/r; git config http.extraheader 'Authorization: SECRET'
git config credential.helper '!echo SECRET'; git config url.https://SECRET@example.com/.insteadOf ex:
git update-ref -m 'pull https://SECRET@example.com' refs/heads/b HEAD; printf '%s\t\thttps://SECRET@example.com/r\n' $(git rev-parse HEAD) >$(git rev-parse --git-path FETCH_HEAD)`

func TestTheShellSeesNoToken(t *testing.T) {
	for _, name := range []string{"clone", "worktree", "submodule"} {
		u := newUser(t, harness.Ordinary, layouts[name].setUp, layouts[name].at)
		harness.Has(u.t, u.host(tokens+"; git config -l"), "SECRET")
		r := u.inside("git config -l; git remote -v; grep -rsh 'SECRE[T]' /.bulkhead/git " + u.Root + " || :")
		if harness.Has(u.t, r.Stdout, "https://example.com/r"); strings.Contains(r.Stdout, "SECRET") {
			t.Error(r)
		}
	}
}

func TestConfigSetInsideStaysThere(t *testing.T) {
	u := newUser(t, harness.Ordinary, clone, "")
	harness.Has(u.t, u.inside("git remote add up https://example.com/up").Stderr, "remote.up.url")
	u.host(`test -z "$(git remote)"; git remote add mine https://example.com/mine`)
	harness.Has(u.t, u.inside("git remote").Stdout, "up", "mine")
}

func TestHiddenFilesAreIgnored(t *testing.T) {
	u := newUser(t, harness.Ordinary, clone+"; echo KEY=value >.env", "")
	u.inside("if cat .env; then exit 1; fi; touch b c; git stash -qu; git stash pop -q; git add -A; git commit -qm all; git clean -fd")
	if got := u.host("git ls-files; cat .env"); got != "a\nb\nc\nKEY=value" {
		t.Error(got)
	}
}

func TestKindsThatStayReadOnly(t *testing.T) {
	for why, setUp := range map[string]string{
		"partial clone":   "git config remote.origin.promisor true",
		"Git LFS":         "echo '*.bin filter=lfs' >.gitattributes",
		"borrows objects": "git init -q ../other; echo $PWD/../other/.git/objects >.git/objects/info/alternates",
	} {
		u := newUser(t, harness.Ordinary, clone+"; "+tokens+"; "+setUp, "")
		r := u.inside("git log; cat .git/config; if git commit -qm no --allow-empty; then exit 1; fi")
		if harness.Has(u.t, r.Stderr, "git is read-only", why); strings.Contains(r.Stdout, "SECRET") {
			t.Error(r)
		}
	}
}

func TestAPointerThatDoesNotLeadBackGivesNothing(t *testing.T) {
	u := newUser(t, harness.Ordinary, layouts["worktree"].setUp+"; mkdir ../x; cp ../w/.git ../x", "x")
	harness.Has(u.t, u.inside("test ! -e ../m/.git").Stderr, "does not lead back")
}

func TestARepositoryMadeInsideKeepsWorking(t *testing.T) {
	u := newUser(t, harness.Ordinary, ":", "")
	u.inside(clone)
	u.inside("git commit -qm second --allow-empty")
	u.inside("rm -rf .git/* 2>/dev/null || :")
	harness.Has(u.t, u.inside("git log").Stdout+u.host("git fsck; git log"), "first", "second")
}

func TestToolsSeeHistoryAndNoToken(t *testing.T) {
	for _, name := range []string{"clone", "worktree", "subfolder"} {
		u := newUser(t, harness.Ordinary, layouts[name].setUp, layouts[name].at)
		config := u.host(tokens + "; git rev-parse --path-format=absolute --git-path config")
		calls := scripted.Do(scripted.Use("bash", catalog.BashArgs{Command: "touch n; git add n; git commit -qm inside"}),
			scripted.Use("git_log", struct{}{}), scripted.Use("git_status", struct{}{}),
			scripted.Use("read", catalog.ReadArgs{Path: config}), scripted.Use("grep", catalog.GrepArgs{Pattern: "SECRE.", Path: config}))
		model := harness.Model(t, scripted.Steps(calls, scripted.Say("done")))
		r := u.Run(append([]string{"run", "--profile", "write", "go"}, scripted.Messages.Flags(model.URL)...)...)
		if r.Code != 0 {
			t.Fatal(r)
		}
		got := model.Requests()[1].Calls
		harness.Has(u.t, got[1].Result, "inside", "first")
		for _, call := range got {
			if strings.Contains(call.Result, "SECRET") || call.Name == "git_status" && (call.IsError || strings.Contains(call.Result, " D ")) {
				t.Errorf("%s in a %s: %s", call.Name, name, call.Result)
			}
		}
	}
}

func TestSearchesKeepTheRepositorysIgnoreRules(t *testing.T) {
	u := newUser(t, harness.Ordinary, clone+"; echo ignored >.git/info/exclude; echo needle | tee ignored found", "")
	model := harness.Model(t, scripted.Steps(scripted.Do(scripted.Use("grep", catalog.GrepArgs{Pattern: "needle"})), scripted.Say("done")))
	u.Run(append([]string{"run", "go"}, scripted.Messages.Flags(model.URL)...)...)
	if got := model.Requests()[1].Last().Result; strings.TrimSpace(got) != "found:1:needle" {
		t.Error(got)
	}
}
