package warden

import (
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/sandbox"
)

// harmlessKeys name no program and no file to obey, whatever their value.
const harmlessKeys = ` core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase core.precomposeunicode
 core.symlinks core.autocrlf core.eol core.safecrlf core.quotepath core.sparsecheckout core.sparsecheckoutcone core.longpaths core.abbrev
 core.untrackedcache core.commentchar core.whitespace core.compression core.splitindex core.preloadindex core.trustctime
 extensions.objectformat extensions.refstorage extensions.worktreeconfig extensions.partialclone extensions.relativeworktrees
 user.name user.email author.name author.email committer.name committer.email init.defaultbranch index.version index.sparse
 branch.*.merge branch.*.rebase branch.*.description branch.*.vscode-merge-base branch.autosetupmerge branch.autosetuprebase
 remote.*.fetch remote.*.push remote.*.tagopt remote.*.prune remote.*.mirror remote.*.promisor remote.*.partialclonefilter remote.*.gh-resolved
 submodule.active submodule.*.active submodule.*.branch submodule.*.shallow submodule.*.ignore
 pull.rebase pull.ff push.default push.autosetupremote push.followtags fetch.prune merge.ff merge.conflictstyle rerere.enabled
 rebase.autostash rebase.autosquash rebase.updaterefs diff.renames diff.algorithm status.showuntrackedfiles color.ui
 gc.auto maintenance.auto receive.denycurrentbranch lfs.repositoryformatversion lfs.*.access
 options.no-commit options.edit options.signoff options.record-origin options.allow-ff options.mainline options.allow-empty
 options.allow-empty-message options.keep-redundant-commits options.drop-redundant-commits options.strategy-option options.default-msg-cleanup `

// harmless reports whether a setting of the git folder gitDir can make git run nothing.
func (k *keeper) harmless(gitDir string, s setting) bool {
	switch name := s.name(); name {
	case "remote.*.url", "remote.*.pushurl", "submodule.*.url", "branch.*.remote", "branch.*.pushremote", "remote.pushdefault":
		return k.harmlessURL(gitDir, s.value)
	case "commit.gpgsign", "tag.gpgsign", "core.fsmonitor":
		return s.value == "false" && (name == "core.fsmonitor" || k.made) // the user's signing is not a command's to turn off
	case "submodule.*.update":
		return slices.Contains([]string{"checkout", "rebase", "merge", "none"}, s.value)
	case "options.strategy":
		return isStrategy(s.value)
	case "core.worktree": // as in a submodule, whose work tree leads back here
		tree, ok := k.resolve(gitDir, s.value)
		return ok && !k.inGit(tree) && gitDirOf(filepath.Join(tree, ".git")) == gitDir
	default:
		return strings.Contains(harmlessKeys, " "+name+" ") || strings.Contains(harmlessKeys, " "+name+"\n") || s.section == "advice"
	}
}

// harmlessURL refuses remote helpers, and local repositories whose hooks a command could write unwatched.
func (k *keeper) harmlessURL(gitDir, address string) bool {
	if strings.HasPrefix(address, "-") || strings.HasPrefix(address, "~") || strings.Contains(address, "::") && !strings.Contains(address, "[") {
		return false
	}
	scheme, rest, hasScheme := strings.Cut(address, "://")
	switch before, after, hasColon := strings.Cut(address, ":"); {
	case hasScheme && scheme == "file" && strings.HasPrefix(rest, "/") && !strings.Contains(rest, "%"):
		address = rest
	case hasScheme:
		return slices.Contains([]string{"https", "http", "ssh", "git", "git+ssh"}, scheme)
	case hasColon && !strings.Contains(before, "/") && !filepath.IsAbs(address):
		return !strings.HasPrefix(after, ":")
	}
	for _, dir := range []string{gitDir, filepath.Dir(gitDir)} {
		path := from(dir, address)
		if _, plain := k.resolve(dir, address); !plain && k.tree.holds(path) || sandbox.Within(path, k.args.Cache, "/proc", "/dev") {
			return false
		}
	}
	return true
}

// resolve returns where a path leads, if that is in the workspace and no link is on the way. It need not exist.
func (k *keeper) resolve(dir, path string) (string, bool) {
	if filepath.IsAbs(path) {
		dir = filepath.VolumeName(path) + separator
	}
	for name := range strings.SplitSeq(filepath.ToSlash(path[len(filepath.VolumeName(path)):]), "/") {
		if dir = filepath.Join(dir, name); lstat(dir).isLink() {
			return "", false
		}
	}
	return dir, k.tree.holds(dir) || sandbox.Within(dir, k.args.Git...) || sandbox.Within(dir, k.common)
}

func (k *keeper) inGit(path string) bool {
	for ; k.tree.holds(path) && path != k.tree.root.name; path = filepath.Dir(path) {
		if isGitDir(path) {
			return true
		}
	}
	return false
}

// harmlessPointer reports whether a .git file leads to a git folder that is watched and is meant for it, or to none.
func (k *keeper) harmlessPointer(path string) bool {
	target, ok := strings.CutPrefix(strings.TrimRight(string(readSmall(path)), "\r\n"), "gitdir: ")
	if !ok {
		return lstat(path).isFile() && readSmall(path) != nil // git refuses it
	}
	gitDir, ok := k.resolve(filepath.Dir(path), target)
	if !ok || strings.ContainsRune(target, 0) {
		return false
	}
	if !lstat(gitDir).found {
		return true // as a worktree that was added inside the sandbox does
	}
	// Joined to another work tree, the user's config would find that tree's hooks and scripts.
	back := strings.TrimSpace(string(readSmall(filepath.Join(gitDir, "gitdir"))))
	settings, _ := parseConfig(readSmall(filepath.Join(gitDir, "config")))
	known, watched := k.state.Repos[gitDir]
	return watched && known.Made || (watched || !k.canWrite(gitDir)) && (back != "" && from(gitDir, back) == path ||
		slices.ContainsFunc(settings, func(s setting) bool {
			return s.name() == "core.worktree" && from(gitDir, s.value) == filepath.Dir(path)
		}))
}

// harmlessCommon reports whether a commondir file is that of a linked worktree.
func harmlessCommon(gitDir string, content []byte) bool {
	parent := filepath.Dir(gitDir)
	return strings.TrimRight(string(content), "\n") == "../.." && filepath.Base(parent) == "worktrees" && isGitDir(filepath.Dir(parent))
}

func isStrategy(name string) bool {
	return slices.Contains([]string{"ort", "recursive", "resolve", "octopus", "ours", "subtree"}, strings.TrimSpace(name))
}

// harmlessSteps returns a rebase's list of steps less those that could run a command, unless the user had them there.
func harmlessSteps(todo, old []byte) []byte {
	var kept []byte
	for line := range strings.Lines(string(todo)) {
		verb, _, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(line, "\t", " ")), " ")
		if verb == "" || verb[0] == '#' || slices.Contains(strings.Split(string(old), "\n"), strings.TrimSuffix(line, "\n")) ||
			slices.Contains(strings.Fields("pick p revert edit e reword r fixup f squash s break b label l reset t merge m update-ref u noop drop d"), verb) {
			kept = append(kept, line...)
		}
	}
	return kept
}

// mendConfig returns a config with the harmless settings of now, and the others of old. dropped names what differed.
func (k *keeper) mendConfig(gitDir string, now, old []byte) (mended []byte, dropped []string) {
	settings, whole := parseConfig(now)
	before, understood := parseConfig(old)
	if !understood {
		return old, []string{"all changes"}
	}
	isHarmless := func(s setting) bool { return k.harmless(gitDir, s) }
	risky, riskyBefore := slices.DeleteFunc(slices.Clone(settings), isHarmless), slices.DeleteFunc(slices.Clone(before), isHarmless)
	if whole && slices.Equal(risky, riskyBefore) {
		return now, nil
	}
	for _, s := range slices.Concat(risky, riskyBefore) {
		if slices.Contains(risky, s) != slices.Contains(riskyBefore, s) && !slices.Contains(dropped, s.name()) && len(dropped) < 8 {
			dropped = append(dropped, s.name())
		}
	}
	if !whole && len(old) > 0 {
		return old, append(dropped, "lines that cannot be read")
	}
	kept := slices.DeleteFunc(slices.Clone(before), func(s setting) bool { return isHarmless(s) && !slices.Contains(settings, s) })
	kept = append(kept, slices.DeleteFunc(settings, func(s setting) bool { return !isHarmless(s) || slices.Contains(before, s) })...)
	if slices.Equal(kept, before) {
		return old, dropped // with its comments
	}
	return formatConfig(kept), dropped
}
