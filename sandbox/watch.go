package sandbox

import (
	"maps"
	"reflect"
	"slices"

	"bulkhead/policy"
)

// ForSecret marks the mask of a hidden file in the workspace.
const ForSecret Purpose = "may hold secrets"

// WatchFacts is what the warden has found in the workspace.
type WatchFacts struct {
	// Hidden are the absolute paths of the files that are hidden now, those shown to the shell included.
	Hidden []string `json:"hidden,omitempty"`
	// IDs has the device and inode numbers of those files.
	IDs [][2]uint64 `json:"ids,omitempty"`
	// Shown is the part of Hidden that the user lets the shell read.
	Shown []string `json:"shown,omitempty"`
	// Env has the allowed variables that hidden files define, as KEY=VALUE.
	Env []string `json:"-"`
	// Edition changes with the rest, and when a hidden file is replaced.
	Edition int `json:"edition,omitempty"`
}

func (d *draft) watched() {
	watch := d.facts.Watch
	if d.shell {
		d.facts.AllowEnv = slices.Concat(watch.Env, d.facts.AllowEnv)
	}
	if d.row == policy.Warden() { // after a crash, a repository that passes for the user's may be a command's
		maps.DeleteFunc(d.tree, func(path string, m Mount) bool { return m.Purpose == ForGit && Within(path, d.facts.Workspace) })
	}
	// Workers with data of their own run no code of the project's, and must see what is there.
	if !d.facts.Can.Mounts || d.row.Extras.Has(policy.Data) || !d.visible(d.facts.Workspace) {
		return
	}
	if !d.shell {
		d.grant.Edition = watch.Edition
	}
	for _, path := range watch.Hidden {
		if d.visible(path) && (!d.shell || !slices.Contains(watch.Shown, path)) {
			d.tree[path] = Mount{Path: path, Access: Hidden, Purpose: ForSecret}
		}
	}
}

// Serves reports whether a worker that was started under g can stand for one under want.
// Masks are left out: one follows its file through a rename, and is lost when the file
// is replaced, so its path says little. The supervisor ends a shell whose masks are wrong.
func (g Grant) Serves(want Grant) bool {
	isMask := func(m Mount) bool { return m.Purpose == ForSecret }
	g.Mounts = slices.DeleteFunc(slices.Clone(g.Mounts), isMask)
	want.Mounts = slices.DeleteFunc(slices.Clone(want.Mounts), isMask)
	return reflect.DeepEqual(g, want)
}
