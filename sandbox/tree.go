package sandbox

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Within reports whether path is one of roots or lies under one. All are clean.
func Within(path string, roots ...string) bool {
	const sep = string(filepath.Separator)
	return slices.ContainsFunc(roots, func(root string) bool {
		return root != "" && (path == root || strings.HasPrefix(path, strings.TrimSuffix(root, sep)+sep))
	})
}

// tree is a set of mounts by path, in which the deepest decides.
type tree map[string]Mount

// over returns the mount that decides path: a hidden one if there is none.
func (t tree) over(path string) Mount {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if m, ok := t[path]; ok {
			return m
		}
	}
	return Mount{Access: Hidden}
}

func (t tree) visible(path string) bool { return t.over(path).Access != Hidden }

// give adds paths, except where the worker has as much already.
func (t tree) give(access Access, why Purpose, paths ...string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if has := t.over(path).Access; path != "" && has != access && has != ReadWrite {
			t[path] = Mount{Path: path, Access: access, Purpose: why}
		}
	}
}

// freeze makes paths read-only where they are writable. It gives nothing.
func (t tree) freeze(why Purpose, paths ...string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if t.over(path).Access == ReadWrite {
			t[path] = Mount{Path: path, Access: ReadOnly, Purpose: why}
		}
	}
}

// hide takes paths away, with whatever was given under them.
func (t tree) hide(why Purpose, paths ...string) {
	for _, path := range paths {
		maps.DeleteFunc(t, func(p string, _ Mount) bool { return Within(p, path) })
		if t.visible(path) {
			t[path] = Mount{Path: path, Access: Hidden, Purpose: why}
		}
	}
}

// pin mounts each writable folder above a mount onto itself. A mount follows a
// renamed parent, and the next sandbox would protect a path that is no longer
// there; a mount point cannot be renamed.
func (t tree) pin() {
	for _, path := range slices.Collect(maps.Keys(t)) {
		if t[path].Purpose == ForSecret {
			continue // the warden follows it, and no file can be renamed into or out of a pinned folder
		}
		for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if m := t.over(dir); m.Access == ReadWrite && m.Path != dir {
				t[dir] = Mount{Path: dir, Access: ReadWrite, Purpose: ForPin}
			}
		}
	}
}
