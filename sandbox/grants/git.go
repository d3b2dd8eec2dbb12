package grants

import (
	"path/filepath"

	"bulkhead/policy"
	"bulkhead/sandbox"
)

// repositories gives and guards the real git folders.
func (d *draft) repositories() {
	// Builds ask git for the revision.
	reads := d.shell || d.row.Extras.Has(policy.History) || d.apart && d.files && !d.named
	// With no mounts there is no private copy: the shell works on the real one, and the warden puts back what it must.
	direct := reads && !d.apart && !d.facts.Can.Mounts && d.row.Effects.Has(policy.WriteFs) && d.row != policy.Checkpoints()
	for _, r := range d.facts.Repos.List {
		switch {
		case direct, d.row.Extras.Has(policy.Repositories) && r.Private != "":
			d.give(sandbox.ReadWrite, sandbox.ForGit, r.Common)
		case reads && (!d.shell || r.Private == ""):
			d.give(sandbox.ReadOnly, sandbox.ForGit, r.Common)
		}
		if reads {
			d.give(sandbox.ReadOnly, sandbox.ForGit, r.Pointer)
		}
	}
	if reads || d.row.Extras.Has(policy.Repositories) {
		d.give(sandbox.ReadOnly, sandbox.ForGit, d.facts.Repos.Needed...)
	}
	if d.row.Extras.Has(policy.Repositories) || direct && !d.shell {
		return
	}
	d.freeze(sandbox.ForGit, d.facts.Git...)
	d.freeze(sandbox.ForGit, d.facts.Repos.Frozen...)
	if direct && d.facts.Can.Records {
		for _, r := range d.facts.Repos.List {
			for _, dir := range []string{r.Common, r.Dir} {
				d.tree[dir] = sandbox.Mount{Path: dir, Access: sandbox.ReadOnly, Purpose: sandbox.ForRecords}
			}
		}
	}
	if d.named { // it may write a folder that no other worker does, above the workspace
		for _, r := range d.facts.Repos.List {
			d.freeze(sandbox.ForGit, r.Common, r.Dir, r.Pointer, r.Hooks)
		}
	}
}

// privateGit puts the shell's own git folders over the real ones, and keeps tokens from the other tools.
func (d *draft) privateGit() {
	place := func(access sandbox.Access, path, source string) {
		d.tree[path] = sandbox.Mount{Path: path, Source: source, Access: access, Purpose: sandbox.ForGit}
	}
	for _, r := range d.facts.Repos.List {
		if d.shell && d.facts.Can.Mounts && r.OwnStubs != "" && d.over(r.Stubs).Access == sandbox.ReadOnly {
			place(sandbox.ReadWrite, r.Stubs, r.OwnStubs)
		}
		switch {
		case !d.grant.Exec && !d.row.Extras.Has(policy.Data):
			// A mask on one file is lost when the host replaces it, so file tools get none of the folder but its ignore rules.
			shown := d.visible(r.Common)
			if d.hide(sandbox.ForGit, r.Common); shown {
				d.give(sandbox.ReadOnly, sandbox.ForGit, r.Info)
			}
		case !d.facts.Can.Mounts || d.row.Extras.Has(policy.Repositories):
		case d.shell && r.Private != "":
			if r.Dir != r.Common && d.over(r.Common).Source == "" {
				d.hide(sandbox.ForGit, r.Common)
			}
			place(sandbox.ReadWrite, r.Dir, r.Private)
			place(sandbox.ReadOnly, filepath.Join(r.Side, "objects"), filepath.Join(r.Common, "objects"))
			place(sandbox.ReadOnly, filepath.Join(r.Side, "shown"), r.Shown)
			if r.Hooks != "" {
				place(sandbox.ReadOnly, filepath.Join(r.Common, "hooks"), r.Hooks)
			}
		case d.grant.Exec && d.visible(r.Common):
			if d.over(r.Dir).Source != "" {
				place(sandbox.ReadOnly, r.Dir, r.Dir)
			}
			for _, mask := range r.Masks {
				if d.over(filepath.Dir(mask.Path)).Access == sandbox.ReadOnly {
					d.tree[mask.Path] = mask
				}
			}
		}
	}
}
