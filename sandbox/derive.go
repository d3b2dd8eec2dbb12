package sandbox

import (
	"maps"
	"path/filepath"
	"slices"

	"bulkhead/policy"
)

// draft is a grant in the making.
type draft struct {
	tree
	facts Facts
	row   policy.Row
	grant Grant
	// shell is set for the row that runs the project's code.
	shell bool
	// access is the row's to the workspace and to saved output.
	access Access
}

// Derive works out what the worker of one row gets on one machine. It is pure.
func Derive(facts Facts, row policy.Row) Grant {
	const known = policy.ReadFs | policy.WriteFs | policy.Net | policy.Exec
	d := &draft{tree: tree{}, facts: facts, row: row, grant: Grant{Mounts: []Mount{}, Env: []string{}}}
	if !known.Has(row.Effects) || row.Joins {
		return d.grant
	}
	if row.Extras.Has(policy.Stored) {
		d.give(ReadWrite, ForData, facts.Store)
		return d.done()
	}
	d.shell, d.access = row.Effects.Has(policy.Exec), ReadOnly
	if d.shell || row.Effects.Has(policy.WriteFs) {
		d.access = ReadWrite
	}
	d.grant.Exec = d.shell || row.Extras.Has(policy.Programs)
	d.grant.Egress = d.shell || row.Effects.Has(policy.Net)

	d.workspace()
	if d.grant.Exec {
		d.give(ReadOnly, ForSystem, facts.System...)
	}
	d.toolchains()
	d.repositories()
	d.watched()
	d.freeze(ForOwn, facts.Frozen...)
	d.hide(ForOwn, facts.Own...)

	// These lie in Bulkhead's own folders, which may just have been hidden.
	d.private()
	d.identity()
	d.caches()
	d.privateGit()

	if d.grant.Exec {
		d.grant.Env = d.environment()
		d.grant.Links = slices.DeleteFunc(slices.Clone(facts.Links), func(l Link) bool { return d.visible(l.Path) })
	}
	d.limits()
	d.pin()
	return d.done()
}

func (d *draft) done() Grant {
	for _, path := range slices.Sorted(maps.Keys(d.tree)) {
		d.grant.Mounts = append(d.grant.Mounts, d.tree[path])
	}
	return d.grant
}

func (d *draft) workspace() {
	if d.row.Effects&^policy.Net == policy.Pure {
		return
	}
	d.grant.Dir = d.facts.Workspace
	d.give(d.access, ForWorkspace, d.facts.Workspace)
	d.give(d.access, ForUser, d.facts.AllowWrite...)
	d.give(ReadOnly, ForUser, d.facts.AllowRead...)
	if d.row.Extras.Has(policy.Library) {
		d.give(ReadOnly, ForLibrary, slices.Collect(maps.Values(d.facts.Library))...)
	}
	if d.row.Extras.Has(policy.Documents) {
		d.give(ReadOnly, ForUser, d.facts.Documents...)
	}
}

func (d *draft) private() {
	if d.shell {
		d.give(ReadWrite, ForPrivate, d.facts.Home, d.facts.Temp)
		d.grant.PrivateTmp = d.facts.Temp == ""
	}
	if d.row.Extras.Has(policy.Scratch) {
		d.give(d.access, ForScratch, d.facts.Scratch)
	}
	if d.row.Extras.Has(policy.Data) {
		d.give(ReadWrite, ForData, d.facts.DataOf(d.row))
	}
}

// DataOf is the folder of a row that has policy.Data.
func (f Facts) DataOf(row policy.Row) string {
	if f.Data == "" {
		return ""
	}
	return filepath.Join(f.Data, row.Worker)
}
