package warden

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"bulkhead/sandbox"
	"bulkhead/workers/internal/scope"
)

// places sorts out the git folders and the pointer files that a command can write.
func (k *keeper) places(before map[string]repo) (folders, pointers []string) {
	for _, path := range slices.Concat(slices.Collect(maps.Keys(before)), k.args.Git) {
		k.tree.places[path] = true
	}
	for _, path := range k.args.Git {
		if !k.tree.holds(path) && k.canWrite(path) {
			k.findInner(path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(k.tree.places)) {
		parent, _ := filepath.EvalSymlinks(filepath.Dir(path))
		now := stampOf(path)
		known, remembered := before[path]
		switch {
		case !k.canWrite(path):
			delete(k.tree.places, path)
		case parent != filepath.Dir(path) && k.tree.holds(filepath.Dir(path)):
			delete(k.tree.places, path)
		case isGitDir(path), now.isDir() && remembered && known.identity == now.identity() && known.Inode != 0:
			folders = append(folders, path)
		case !now.isDir() && scope.IsGit(filepath.Base(path)) && (now.found || slices.Contains(k.args.Git, path) && known.Items["."] != item{}):
			pointers = append(pointers, path)
		case now.isDir() && lstat(filepath.Join(path, "HEAD")).found:
			k.almost[path] = now
		default:
			delete(k.tree.places, path)
		}
	}
	return folders, pointers
}

// findInner notes the worktrees and submodules of a git folder outside the workspace, which no scan reaches.
func (k *keeper) findInner(gitDir string) {
	for _, name := range []string{"worktrees", "modules"} {
		_ = filepath.WalkDir(filepath.Join(gitDir, name), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() || !isGitDir(path) {
				return nil
			}
			k.tree.places[path] = true
			k.findInner(path)
			return fs.SkipDir
		})
	}
}

// recall finds what is known of a place. A folder is followed through a rename, and one in
// another's stead is new, unless that was the workspace's own.
func (k *keeper) recall(before map[string]repo, path string, now status) (repo, bool) {
	known, ok := before[path]
	wasFolder := known.Items["."] == item{}
	if ok && (known.identity == now.identity() || !now.isDir() && !wasFolder || now.isDir() && wasFolder && slices.Contains(k.args.Git, path)) {
		return known, true
	}
	for was, other := range before {
		if now.isDir() && now.born != 0 && other.identity == now.identity() {
			k.moved[filepath.Dir(path)] = filepath.Dir(was)
			return other, true
		}
	}
	return repo{}, false
}

// guarded lists the hooks and config that the user's repositories name outside their git folders.
func (k *keeper) guarded(folders []string) []string {
	paths := slices.Clone(k.args.Guarded)
	for _, gitDir := range folders {
		for rel, it := range k.state.Repos[gitDir].Items {
			if it.Link != "" && (rel == "hooks" || filepath.Dir(rel) == "hooks") {
				paths = append(paths, from(filepath.Dir(filepath.Join(gitDir, rel)), it.Link))
			}
		}
		settings, _ := parseConfig(readSmall(filepath.Join(gitDir, "config")))
		for _, s := range settings {
			switch s.name() {
			case "core.hookspath":
				paths = append(paths, from(filepath.Dir(gitDir), s.value))
			case "include.path", "includeif.*.path":
				paths = append(paths, from(gitDir, s.value))
			}
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		return !k.canWrite(path) || k.surveys[path] != nil || slices.ContainsFunc(folders, func(gitDir string) bool {
			// A git folder's own review is finer, and lets harmless settings stay.
			rel, inside := scope.Within(gitDir, path)
			return sandbox.Within(gitDir, path) || inside && (sandbox.Within(rel, "hooks") || slices.Contains([]string{"config", "config.worktree", "commondir"}, rel))
		})
	})
}
