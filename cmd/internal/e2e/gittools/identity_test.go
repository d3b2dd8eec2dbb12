package gittools

import (
	"testing"

	"bulkhead/cmd/internal/harness"
)

func TestIdentityReachesTheShell(t *testing.T) {
	eachUser(t, func(t *testing.T, u *harness.User) {
		u.Write(u.Home+"/dotfiles/gitconfig", identity+`[init]
	defaultBranch = trunk
[alias]
	who = log -1 --format=%an/%ae/%D
[core]
	editor = sleep 600
[credential]
	helper = !echo password=made-up-1
[url "https://made-up-2@example.com/"]
	insteadOf = https://example.com/
[includeIf "gitdir:`+u.Workspace+`/"]
	path = ~/dotfiles/work
[includeIf "onbranch:release/"]
	path = ~/dotfiles/release
`)
		u.Write(u.Home+"/dotfiles/work", "[user]\r\nemail = ada@work.example\r\n")
		u.Write(u.Home+"/dotfiles/release", "[user]\nname = Releases\n")
		u.Write(u.Home+"/.config/git/ignore", "*.swp\n")
		u.Sh("git init -q; ln -sf dotfiles/gitconfig ~/.gitconfig")
		for _, backend := range []string{"bwrap", "landlock"} {
			u.NeedSandbox(backend)
			r := inside(u, `cd "$(mktemp -d)"; git init -q; touch a a.swp; git add .; git commit -qm one; git commit -q --amend
				git who; git ls-files; git config --global user.name
				git switch -qc release/1; git config user.name
				git config user.name Local; git config user.name
				git config --global some.thing works; git config some.thing; git config -l`, "--sandbox", backend)
			wantAll(t, r.String(), "exit status 0", "Ada Lovelace/ada@work.example/HEAD -> trunk\na\nAda Lovelace\nReleases\nLocal\nworks\n")
			wantNone(t, r.Stdout, "made-up", "sleep")
		}
	})
}
