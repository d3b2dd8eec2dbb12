// Package grants works out what each worker gets. It is pure, runs in the
// launcher, and trusts the facts that the supervisor gives it.
package grants

import (
	"maps"
	"slices"

	"bulkhead/policy"
	"bulkhead/sandbox"
)

// draft is a grant in the making.
type draft struct {
	tree
	facts sandbox.Facts
	row   policy.Row
	grant sandbox.Grant
	// shell is set for the row that runs the project's code.
	shell bool
	// apart and named are the extras of those names, and files says that the row reads or writes the user's.
	apart, named, files bool
	// imaged says that the row takes its system and toolchains from the user's image.
	imaged bool
	// access is the row's to the workspace and to saved output.
	access sandbox.Access
}

// Derive works out what the worker of one row gets on one machine. It is pure.
func Derive(facts sandbox.Facts, row policy.Row) sandbox.Grant {
	const known = policy.ReadFs | policy.WriteFs | policy.Net | policy.Exec
	d := &draft{tree: tree{}, facts: facts, row: row, grant: sandbox.Grant{Mounts: []sandbox.Mount{}, Env: []string{}}}
	if !known.Has(row.Effects) || row.Joins || Fault(facts, row) != nil {
		return d.grant
	}
	if row.Extras.Has(policy.Stored) {
		d.give(sandbox.ReadWrite, sandbox.ForData, facts.Store)
		return d.done()
	}
	d.apart, d.named = row.Extras.Has(policy.Apart), row.Extras.Has(policy.Named)
	d.shell, d.access = row.Effects.Has(policy.Exec) && !d.apart && !d.named, sandbox.ReadOnly
	d.files = d.shell || row.Effects&(policy.ReadFs|policy.WriteFs) != policy.Pure
	if d.shell || row.Effects.Has(policy.WriteFs) {
		d.access = sandbox.ReadWrite
	}
	d.grant.Exec = d.shell || d.apart || row.Extras.Has(policy.Programs)
	d.grant.Trace = d.apart && row.Extras.Has(policy.Trace)
	d.grant.Egress = d.shell || row.Effects.Has(policy.Net)
	if d.imaged = facts.Image.Ref != "" && (d.shell || d.apart && d.files && !d.named); d.imaged {
		d.useImage()
	}
	if d.apart {
		d.setApart()
	}

	d.workspace()
	if d.grant.Exec {
		d.give(sandbox.ReadOnly, sandbox.ForSystem, d.facts.System...)
		d.give(sandbox.ReadOnly, sandbox.ForToolchain, facts.Windows.GitHome)
	}
	d.toolchains()
	d.worktrees()
	d.repositories()
	d.watched()
	d.freeze(sandbox.ForOwn, facts.Frozen...)
	d.hide(sandbox.ForOwn, facts.Own...)

	// These lie in Bulkhead's own folders, which may just have been hidden.
	d.private()
	d.identity()
	d.caches()
	d.privateGit()

	if d.grant.Exec {
		d.grant.Env = d.environment()
		d.grant.Links = slices.DeleteFunc(slices.Clone(d.facts.Links), func(l sandbox.Link) bool { return d.visible(l.Path) })
	}
	if d.apart && d.seesWorkspace() {
		d.grant.Dir = facts.Workspace
	} else if d.apart {
		d.grant.Dir = d.facts.Home
	}
	d.limits()
	d.pin()
	return d.done()
}

func (d *draft) done() sandbox.Grant {
	for _, path := range slices.Sorted(maps.Keys(d.tree)) {
		d.grant.Mounts = append(d.grant.Mounts, d.tree[path])
	}
	return d.grant
}

func (d *draft) workspace() {
	if d.named {
		d.reach()
	} else if d.apart { // the settings may say where its program is
		d.give(sandbox.ReadOnly, sandbox.ForProgram, d.facts.Apart.Named[d.row.Worker].Installed...)
	}
	if d.named || !d.files {
		return
	}
	d.grant.Dir = d.facts.Workspace
	d.give(d.access, sandbox.ForWorkspace, d.facts.Workspace)
	d.give(d.access, sandbox.ForUser, d.facts.AllowWrite...)
	d.give(sandbox.ReadOnly, sandbox.ForUser, d.facts.AllowRead...)
	if d.row.Extras.Has(policy.Library) {
		d.give(sandbox.ReadOnly, sandbox.ForLibrary, slices.Collect(maps.Values(d.facts.Library))...)
	}
	if d.row.Extras.Has(policy.Documents) {
		gone := func(path string) bool { return slices.Contains(d.facts.Gone, path) }
		d.give(sandbox.ReadOnly, sandbox.ForUser, slices.DeleteFunc(slices.Clone(d.facts.Documents), gone)...)
	}
}

// worktrees keeps a worktree's workers from the user's own workspace, whatever granted folder holds it.
// Its hidden files are not known here, so it is not even read.
func (d *draft) worktrees() {
	if d.facts.Origin != "" {
		d.hide(sandbox.ForOwn, d.facts.Origin)
	} else if d.row.Extras.Has(policy.Trees) {
		d.give(sandbox.ReadWrite, sandbox.ForGit, d.facts.Trees)
	}
}

func (d *draft) private() {
	if d.apart {
		d.settle()
	} else if d.shell {
		d.give(sandbox.ReadWrite, sandbox.ForPrivate, d.facts.Home, d.facts.Temp)
		d.grant.PrivateTmp = d.facts.Temp == ""
	}
	if d.row.Extras.Has(policy.Scratch) {
		d.give(d.access, sandbox.ForScratch, d.facts.Scratch)
	}
	if d.row.Extras.Has(policy.Data) {
		d.give(sandbox.ReadWrite, sandbox.ForData, d.facts.DataOf(d.row))
	}
}

// limits bounds the workers that run programs. The others can neither fork nor write to a temp folder.
func (d *draft) limits() {
	if d.grant.Exec {
		d.grant.Limits = d.facts.Limits
	}
}
