package sandbox

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/policy"
)

// Derive works out what the worker of one row gets on one machine. It is pure.
func Derive(facts Facts, row policy.Row) Grant {
	const known = policy.ReadFs | policy.WriteFs | policy.Net | policy.Exec
	grant := Grant{Mounts: []Mount{}, Env: []string{}}
	if !known.Has(row.Effects) || row.Effects&^policy.Net == policy.Pure {
		return grant
	}
	grant.Dir = facts.Workspace
	grant.Exec = row.Effects.Has(policy.Exec)
	access := ReadOnly
	if grant.Exec || row.Effects.Has(policy.WriteFs) {
		access = ReadWrite
	}

	t := tree{}
	t.give(access, ForWorkspace, facts.Workspace)
	t.give(access, ForUser, facts.AllowWrite...)
	t.give(ReadOnly, ForUser, facts.AllowRead...)
	if grant.Exec {
		t.give(ReadOnly, ForSystem, facts.System...)
		for _, tc := range facts.Toolchains {
			t.give(ReadOnly, ForToolchain, tc.Root)
			t.give(ReadOnly, ForToolchain, tc.Caches...)
			t.freeze(ForToolchain, tc.Caches...)
			t.hide(ForToolchain, tc.Secrets...)
		}
	}
	t.freeze(ForGit, facts.Git...)
	t.freeze(ForOwn, facts.Frozen...)
	t.hide(ForOwn, facts.Own...)

	// These lie in the cache folder, which may just have been hidden.
	scratch := ReadOnly
	if grant.Exec {
		scratch = ReadWrite
		t.give(ReadWrite, ForPrivate, facts.Home, facts.Temp)
		grant.PrivateTmp = facts.Temp == ""
		grant.Env = environment(facts, t)
		grant.Links = slices.DeleteFunc(slices.Clone(facts.Links), func(l Link) bool { return t.visible(l.Path) })
	}
	if row.Scratch {
		t.give(scratch, ForScratch, facts.Scratch)
	}
	t.pin()
	for _, path := range slices.Sorted(maps.Keys(t)) {
		grant.Mounts = append(grant.Mounts, t[path])
	}
	return grant
}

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
			t[path] = Mount{path, access, why}
		}
	}
}

// freeze makes paths read-only where they are writable. It gives nothing.
func (t tree) freeze(why Purpose, paths ...string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if t.over(path).Access == ReadWrite {
			t[path] = Mount{path, ReadOnly, why}
		}
	}
}

// hide takes paths away, with whatever was given under them.
func (t tree) hide(why Purpose, paths ...string) {
	for _, path := range paths {
		maps.DeleteFunc(t, func(p string, _ Mount) bool { return Within(p, path) })
		if t.visible(path) {
			t[path] = Mount{path, Hidden, why}
		}
	}
}

// pin mounts each writable folder above a mount onto itself. A mount follows a
// renamed parent, and the next sandbox would protect a path that is no longer
// there; a mount point cannot be renamed.
func (t tree) pin() {
	for _, path := range slices.Collect(maps.Keys(t)) {
		for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if m := t.over(dir); m.Access == ReadWrite && m.Path != dir {
				t[dir] = Mount{dir, ReadWrite, ForPin}
			}
		}
	}
}
