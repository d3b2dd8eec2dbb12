//go:build linux

package repos

import (
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

// install does what husky's prepare script does.
const install = `git config core.hooksPath .husky/_; rm -f .husky/_/husky.sh; mkdir -p .husky/_; echo '*' >.husky/_/.gitignore; : >.husky/_/husky.sh
printf '#!/bin/sh\nsh .husky/pre-commit\n' >.husky/_/pre-commit; chmod +x .husky/_/pre-commit
`

func TestHuskyInstallsAndItsHooksStayTheUsers(t *testing.T) {
	const project = "mkdir main; cd main; " + clone + "; mkdir .husky; echo 'echo checked' >.husky/pre-commit; git add .; git commit -qm hook; " +
		install + "git worktree add -q ../linked"
	const commit = "git commit -qm x --allow-empty 2>&1"
	for at, outside := range map[string]string{"main": "checked", "linked": ""} {
		u := newUser(t, harness.Ordinary, project, at)
		harness.Has(u.t, u.inside(install+commit).Stdout, "checked")
		harness.Has(u.t, u.inside(`echo 'echo planted' >>.husky/_/pre-commit; if mv .husky/_ .husky/x; then exit 1; fi; `+commit).Stdout, "planted")
		if got := u.host(commit); got != outside {
			t.Errorf("%s: the user's hooks said %q", at, got)
		}
		if at == "main" && u.inside(commit).Stdout != "checked\n" {
			t.Error("the next session did not get the user's hooks")
		}
	}
}

func TestAnEmptyGitFolderIsNoRepository(t *testing.T) {
	u := newUser(t, harness.Ordinary, "mkdir .git", "")
	u.inside(clone + `; git config core.fsmonitor 'touch ../marker'; printf '#!/bin/sh\ntouch ../marker\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`)
	harness.Has(u.t, u.host("git status -s; git commit -qm second --allow-empty; test ! -e ../marker; git log --oneline"), "first", "second")
}

func TestGuardsThatGetInTheWaySayWhatToDo(t *testing.T) {
	u := newUser(t, harness.Ordinary, clone+"; mkdir hooks; echo 1 >hooks/x; git add .; git commit -qm one; git branch old; echo 2 >hooks/x; git commit -qam two; git config core.hooksPath hooks", "")
	harness.Has(u.t, u.inside("git switch -q old || :").Stderr, "git restore hooks/x")
	if got := u.host("git restore hooks/x; git status -s; cat hooks/x"); got != "1" {
		t.Errorf("after the advice: %q", got)
	}

	u = newUser(t, harness.Ordinary, clone+"; mkdir src; ln -s ../../src/check .git/hooks/pre-commit", "")
	harness.Has(u.t, u.inside("if touch src/new; then exit 1; fi").Stderr, "leads to a missing file")
	u.host("touch src/check")
	if r := u.inside("touch src/new"); r.Stderr != "" {
		t.Errorf("with the file made: %s", r)
	}
}

func TestRootLearnsWhyItCannotWriteAnothersWorkspace(t *testing.T) {
	u := newUser(t, harness.AsRoot, ":", "")
	for _, backend := range []string{"on", "landlock"} {
		for owner, want := range map[string]bool{"4242": true, "0": false} {
			u.host("chmod 755 .; chown " + owner + " .")
			r := u.Run("exec", "--sandbox", backend, "--", "touch", "new"+owner)
			if strings.Contains(r.Stderr, "as the folder's owner") != want || (r.Code != 0) != want {
				t.Errorf("%s, owned by %s: %s", backend, owner, r)
			}
		}
	}
}
