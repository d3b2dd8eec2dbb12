package gittools

import (
	"os"
	"testing"

	"bulkhead/cmd/internal/harness"
)

func TestReadersShowTheRepositoryAndRunNothing(t *testing.T) {
	eachUser(t, func(t *testing.T, u *harness.User) {
		u.NeedSandbox("auto")
		u.Sh(`git init -qb main; echo one >a; echo one >./-b; echo one >'*'; echo OLD=made-up-old >.env
			git add .; git commit -qm First; git rm -q --cached .env; git commit -qm 'Second [x]'
			echo two >a; echo staged >./-b; git add ./-b; echo new >é; echo KEY=made-up-secret >.env
			echo '* diff=x filter=x' >.git/info/attributes
			git config diff.external 'echo RAN'; git config diff.x.textconv 'echo RAN'; git config core.pager 'echo RAN'
			git config filter.x.clean 'echo RAN'; git config filter.x.smudge cat; git config filter.x.required true; git config color.ui always`)
		wantAll(t, u.Sh("git diff"), "RAN")
		play(t, u, nil,
			harness.Works("git_status", `{}`, "On branch main", "modified:   a", "é", "!.env", "!\x1b"),
			harness.Works("git_diff", `{}`, "-one\n+two", "!staged", "!RAN", "!\x1b"),
			harness.Works("git_diff", `{"staged":true,"paths":["-b"]}`, "+staged"),
			harness.Works("git_diff", `{"paths":["*"]}`, "No unstaged"),
			harness.Works("git_diff", `{"revision":"HEAD~1","stat":true}`, "2 files changed", "!.env"),
			harness.Works("git_diff", `{"paths":["`+u.Workspace+`/a"]}`, "+two"),
			harness.Fails("git_diff", `{"revision":"--output=x"}`, "not a commit"),
			harness.Fails("git_diff", `{"revision":"HEAD~1:.env"}`, "not a commit"),
			harness.Fails("git_diff", `{"revision":"nowhere"}`, "nowhere"),
			harness.Fails("git_diff", `{"paths":["../home"]}`, "outside the paths of the workspace"),
			harness.Fails("git_diff", `{"paths":[".env"]}`, "hidden"),
			harness.Works("git_log", `{}`, "Ada Lovelace: (HEAD -> main) Second", "First"),
			harness.Works("git_log", `{"limit":1}`, "!First"),
			harness.Works("git_log", `{"grep":"[X]"}`, "Second", "!First"),
			harness.Works("git_log", `{"patch":true}`, "+one", "!made-up", "!RAN"),
		)
	})
}

func TestGitToolsOutsideARepository(t *testing.T) {
	u := prepared(t, harness.Ordinary(t))
	u.NeedSandbox("auto")
	const said = "not a git repository"
	play(t, u, nil, harness.Fails("git_status", `{}`, said), harness.Fails("git_diff", `{"paths":["a","b"]}`, said),
		harness.Fails("git_log", `{}`, said), harness.Fails("git_commit", `{"message":"m"}`, said))
}

func TestCommit(t *testing.T) {
	t.Run("bwrap", func(t *testing.T) { commits(t, "bwrap") })
	t.Run("landlock", func(t *testing.T) { commits(t, "landlock") })
}

func commits(t *testing.T, backend string) {
	eachUser(t, func(t *testing.T, u *harness.User) {
		u.NeedSandbox(backend)
		u.Sh(`git init -qb main; echo one >a; echo one >./-b; echo one >c; echo '*.log' >.gitignore; echo x >x.log; echo KEY=made-up >.env`)
		hook := u.Write(".git/hooks/pre-commit", "#!/bin/sh\n! git diff --cached | grep FORBIDDEN\n")
		if err := os.Chmod(hook, 0o755); err != nil {
			t.Fatal(err)
		}
		// The shell can read this hidden file, and still it is not committed.
		play(t, u, []string{"--sandbox", backend, "--allow-env", ".env"},
			harness.Fails("git_commit", `{"message":" "}`, "empty"),
			harness.Works("git_commit", `{"message":"--amend\n\n#1 stays","paths":["-b"]}`, "A\t-b", "!A\ta"),
			harness.Works("bash", `{"command":"git add a"}`),
			harness.Works("git_commit", `{"message":"Staged"}`, "A\ta", "!A\tc"),
			harness.Works("bash", `{"command":"rm a; echo FORBIDDEN >c"}`),
			harness.Fails("git_commit", `{"message":"Refused"}`, "+FORBIDDEN"),
			harness.Works("bash", `{"command":"echo fine >c"}`),
			harness.Works("git_commit", `{"message":"All"}`, "D\ta", "A\tc", "!.env", "!x.log"),
			harness.Works("git_log", `{"limit":1}`, "All"),
			harness.Fails("git_commit", `{"message":"Again"}`, "nothing"),
			harness.Fails("git_commit", `{"message":"Secret","paths":[".env"]}`),
		)
		wantAll(t, u.Sh("git log --format=%an:%B; git ls-tree --name-only HEAD"),
			"Ada Lovelace:All\n\nAda Lovelace:Staged\n\nAda Lovelace:--amend\n\n#1 stays\n\n-b\n.gitignore\nc\n")
	})
}
