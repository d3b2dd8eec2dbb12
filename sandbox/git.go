package sandbox

import (
	"path/filepath"

	"bulkhead/policy"
)

// RepoFacts describes the workspace's repositories.
type RepoFacts struct {
	List []Repo
	// Guarded lists the config files, hooks and pointer files that the user's git
	// trusts. Some do not exist, and would be trusted if they did.
	Guarded []string
	// Frozen lists what keeps the hooks and config that live in writable places as they are.
	Frozen []string
	// Needed lists further hooks and borrowed objects.
	Needed []string
	// Notes are for the user, before the first command.
	Notes []string
	// Stamps, each in JSON, hold until a repository changes from how it was last synchronised.
	Stamps [][]byte
}

// Repo is one work tree and its git folders, whose links have been verified.
type Repo struct {
	ID string
	// Tree is the top of the work tree, and Prefix the workspace's path in it, if that is lower.
	Tree, Prefix string
	// Dir is the git folder, and Common the one that a linked worktree shares. Pointer is the .git file, if any.
	Dir, Common, Pointer string
	// Hooks and Info are the folders that hold Common's hooks and ignore rules, if there are any.
	Hooks, Info string
	// Stubs is a folder of hooks that each install rewrites, and OwnStubs the shell's copy of it.
	Stubs, OwnStubs string
	// Private is the shell's git folder. It is empty if the repository stays read-only.
	Private string
	// Shown holds copies of the config with no token in them, and Side is where the shell finds that and the objects.
	Shown, Side string
	// Masks put those copies in the place of the config, and hide the logs.
	Masks []Mount
	// Wiring is how the config and hooks stood, as a stamp in JSON.
	Wiring []byte
	SHA256 bool
	Sparse bool
}

// Served lists the repositories of which the shell has a private copy.
func (f Facts) Served() (served []Repo) {
	for _, r := range f.Repos.List {
		if f.Can.Mounts && r.Private != "" {
			served = append(served, r)
		}
	}
	return served
}

// repositories gives and guards the real git folders.
func (d *draft) repositories() {
	reads := d.shell || d.row.Extras.Has(policy.History)
	// With no mounts there is no private copy: the shell works on the real one, and the warden puts back what it must.
	direct := reads && !d.facts.Can.Mounts && d.row.Effects.Has(policy.WriteFs) && d.row != policy.Checkpoints()
	for _, r := range d.facts.Repos.List {
		switch {
		case direct, d.row.Extras.Has(policy.Repositories) && r.Private != "":
			d.give(ReadWrite, ForGit, r.Common)
		case reads && (!d.shell || r.Private == ""):
			d.give(ReadOnly, ForGit, r.Common)
		}
		if reads {
			d.give(ReadOnly, ForGit, r.Pointer)
		}
	}
	if reads || d.row.Extras.Has(policy.Repositories) {
		d.give(ReadOnly, ForGit, d.facts.Repos.Needed...)
	}
	if d.row.Extras.Has(policy.Repositories) || direct && !d.shell {
		return
	}
	d.freeze(ForGit, d.facts.Git...)
	d.freeze(ForGit, d.facts.Repos.Frozen...)
}

// privateGit puts the shell's own git folders over the real ones, and keeps tokens from the other tools.
func (d *draft) privateGit() {
	place := func(access Access, path, source string) {
		d.tree[path] = Mount{Path: path, Source: source, Access: access, Purpose: ForGit}
	}
	for _, r := range d.facts.Repos.List {
		if d.shell && d.facts.Can.Mounts && r.OwnStubs != "" && d.over(r.Stubs).Access == ReadOnly {
			place(ReadWrite, r.Stubs, r.OwnStubs)
		}
		switch {
		case !d.grant.Exec && !d.row.Extras.Has(policy.Data):
			// A mask on one file is lost when the host replaces it, so file tools get none of the folder but its ignore rules.
			shown := d.visible(r.Common)
			if d.hide(ForGit, r.Common); shown {
				d.give(ReadOnly, ForGit, r.Info)
			}
		case !d.facts.Can.Mounts || d.row.Extras.Has(policy.Repositories):
		case d.shell && r.Private != "":
			if r.Dir != r.Common && d.over(r.Common).Source == "" {
				d.hide(ForGit, r.Common)
			}
			place(ReadWrite, r.Dir, r.Private)
			place(ReadOnly, filepath.Join(r.Side, "objects"), filepath.Join(r.Common, "objects"))
			place(ReadOnly, filepath.Join(r.Side, "shown"), r.Shown)
			if r.Hooks != "" {
				place(ReadOnly, filepath.Join(r.Common, "hooks"), r.Hooks)
			}
		case d.grant.Exec && d.visible(r.Common):
			if d.over(r.Dir).Source != "" {
				place(ReadOnly, r.Dir, r.Dir)
			}
			for _, mask := range r.Masks {
				if d.over(filepath.Dir(mask.Path)).Access == ReadOnly {
					d.tree[mask.Path] = mask
				}
			}
		}
	}
}
