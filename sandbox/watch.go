package sandbox

import (
	"reflect"
	"slices"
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
	Env []string `json:"env,omitempty"`
	// Edition changes with the rest, and when a hidden file is replaced.
	Edition int `json:"edition,omitempty"`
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
