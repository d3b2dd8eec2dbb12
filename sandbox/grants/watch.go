package grants

import (
	"maps"
	"slices"

	"bulkhead/policy"
	"bulkhead/sandbox"
)

func (d *draft) watched() {
	watch := d.facts.Watch
	if d.shell {
		d.facts.AllowEnv = slices.Concat(watch.Env, d.facts.AllowEnv)
	}
	if d.row == policy.Warden() { // after a crash, a repository that passes for the user's may be a command's
		maps.DeleteFunc(d.tree, func(path string, m sandbox.Mount) bool {
			return m.Purpose == sandbox.ForGit && sandbox.Within(path, d.facts.Workspace)
		})
	}
	// Workers with data of their own run no code of the project's, and must see what is there.
	if !d.facts.Can.Mounts && !d.facts.Can.Masks || d.row.Extras.Has(policy.Data) || !d.seesWorkspace() {
		return
	}
	if !d.shell {
		d.grant.Edition = watch.Edition
	}
	for _, path := range watch.Hidden {
		if d.visible(path) && (!d.shell || !slices.Contains(watch.Shown, path)) {
			d.tree[path] = sandbox.Mount{Path: path, Access: sandbox.Hidden, Purpose: sandbox.ForSecret}
		}
	}
}
