package survey

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// keptSettings lists the git settings that workers get. "NAME." stands for a
// whole section. What names a program on the host, a server's password or a
// way to get one is not here.
const keptSettings = ` user. author. committer. alias. advice. color. pretty. pull. rebase. rerere. status. log. grep. apply. am. stash. column.
 init.defaultbranch init.defaultobjectformat checkout.defaultremote checkout.guess clean.requireforce
 core.autocrlf core.eol core.safecrlf core.whitespace core.quotepath core.abbrev core.commentchar core.commentstring core.precomposeunicode
 i18n.commitencoding i18n.logoutputencoding format.pretty format.signoff blame.date
 commit.gpgsign commit.cleanup commit.verbose commit.status tag.gpgsign tag.forcesignannotated tag.sort gpg.format gpg.mintrustlevel
 merge.ff merge.conflictstyle merge.log merge.autostash merge.renames merge.renamelimit merge.renormalize merge.stat merge.verifysignatures
 diff.algorithm diff.renames diff.renamelimit diff.context diff.indentheuristic diff.mnemonicprefix diff.noprefix diff.submodule diff.*.xfuncname
 push.default push.autosetupremote push.followtags push.gpgsign push.recursesubmodules push.useforceifincludes
 fetch.prune fetch.prunetags fetch.fsckobjects transfer.fsckobjects submodule.recurse
 branch.autosetupmerge branch.autosetuprebase branch.sort protocol.allow protocol.*.allow url.*.insteadof url.*.pushinsteadof `

// fileSettings name a file that git only reads.
const fileSettings = ` core.excludesfile core.attributesfile commit.template gpg.ssh.allowedsignersfile gpg.ssh.revocationfile `

func listed(list, name string) bool {
	return strings.Contains(list, " "+name+" ") || strings.Contains(list, " "+name+"\n")
}

// gitConfig reduces the user's settings to the config that workers get.
func (p *persona) gitConfig(settings []gitSetting) string {
	var config strings.Builder
	config.WriteString("# Written by Bulkhead from your own git settings, at each start.\n")
	for i, s := range settings {
		name := strings.Replace(s.key(), "*", s.subsection, 1)
		switch {
		case listed(fileSettings, name):
			if s.value = p.carry(fmt.Sprintf("%s-%d", s.name, i), p.expand(s.value, ""), s.trusted); s.value == "" {
				continue
			}
		case holdsSecret(s.subsection) || holdsSecret(s.value):
			continue
		case s.section == "filter" && s.subsection == "lfs":
			// Without it, large files would be committed whole.
		case !listed(keptSettings, s.section+".") && !listed(keptSettings, s.key()):
			continue
		}
		for j, condition := range slices.Backward(s.branches) {
			file := fmt.Sprintf("branch-%d-%d", i, j)
			p.files[file] = s.String()
			s = gitSetting{section: "includeif", subsection: condition, name: "path", value: filepath.Join(p.dir, file)}
		}
		config.WriteString(s.String())
	}
	for _, format := range []string{"openpgp", "ssh", "x509"} {
		config.WriteString(gitSetting{section: "gpg", subsection: format, name: "program", value: filepath.Join(p.dir, "libexec", "sign-"+format)}.String())
	}
	return config.String()
}

// authorOf picks the settings that go with the user to a remote host.
func authorOf(settings []gitSetting) []gitSetting {
	return slices.DeleteFunc(slices.Clone(settings), func(s gitSetting) bool {
		return !listed(" user.name user.email user.signingkey commit.gpgsign tag.gpgsign gpg.format ", s.key()) || len(s.branches) > 0 || holdsSecret(s.value)
	})
}

// holdsSecret reports whether text has a URL with a password or token in it, or the usual marks of one.
func holdsSecret(text string) bool {
	text = strings.ToLower(text)
	for rest := text; strings.Contains(rest, "://"); {
		var before string
		before, rest, _ = strings.Cut(rest, "://")
		authority, _, _ := strings.Cut(rest, "/")
		// Over HTTP a token often stands in the user's place.
		if user, _, ok := strings.Cut(authority, "@"); ok && (!strings.HasSuffix(before, "ssh") || strings.Contains(user, ":")) {
			return true
		}
	}
	return slices.ContainsFunc([]string{"authorization:", "bearer ", "token=", "token:", "password", "passwd", "secret=", "_key=", "apikey", "api-key",
		"ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-", "xoxp-"}, func(mark string) bool {
		// An address may well be at such a company.
		return strings.Contains(text, mark) && (!strings.Contains(text, "@") || strings.ContainsAny(text, " =/"))
	})
}
