package grants

import (
	"maps"
	"path/filepath"
	"slices"

	"bulkhead/sandbox"
)

// tree is a set of mounts by path, in which the deepest decides.
type tree map[string]sandbox.Mount

// over returns the mount that decides path: a hidden one if there is none.
func (t tree) over(path string) sandbox.Mount {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if m, ok := t[path]; ok {
			return m
		}
	}
	return sandbox.Mount{Access: sandbox.Hidden}
}

func (t tree) visible(path string) bool { return t.over(path).Access != sandbox.Hidden }

// give adds paths, except where the worker has as much already.
func (t tree) give(access sandbox.Access, why sandbox.Purpose, paths ...string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if has := t.over(path).Access; path != "" && has != access && has != sandbox.ReadWrite {
			t[path] = sandbox.Mount{Path: path, Access: access, Purpose: why}
		}
	}
}

// freeze makes paths read-only where they are writable. It gives nothing.
func (t tree) freeze(why sandbox.Purpose, paths ...string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if path != "" && t.over(path).Access == sandbox.ReadWrite {
			t[path] = sandbox.Mount{Path: path, Access: sandbox.ReadOnly, Purpose: why}
		}
	}
}

// hide takes paths away, with whatever was given under them.
func (t tree) hide(why sandbox.Purpose, paths ...string) {
	for _, path := range paths {
		maps.DeleteFunc(t, func(p string, _ sandbox.Mount) bool { return sandbox.Within(p, path) })
		if t.visible(path) {
			t[path] = sandbox.Mount{Path: path, Access: sandbox.Hidden, Purpose: why}
		}
	}
}

// pin mounts each writable folder above a mount onto itself. A mount follows a
// renamed parent, and the next sandbox would protect a path that is no longer
// there; a mount point cannot be renamed.
func (t tree) pin() {
	for _, path := range slices.Collect(maps.Keys(t)) {
		if t[path].Purpose == sandbox.ForSecret {
			continue // the warden follows it, and no file can be renamed into or out of a pinned folder
		}
		for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if m := t.over(dir); m.Access == sandbox.ReadWrite && m.Path != dir {
				t[dir] = sandbox.Mount{Path: dir, Access: sandbox.ReadWrite, Purpose: sandbox.ForPin}
			}
		}
	}
}
