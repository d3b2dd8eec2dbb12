package terms

import (
	"reflect"
	"slices"
)

// Grant is all that a worker gets beyond its own program. The zero value is nothing.
type Grant struct {
	// Mounts are in order: a later one overrides an earlier one that contains it.
	Mounts []Mount `json:"mounts"`
	// Env is the whole environment, as KEY=VALUE.
	Env []string `json:"env"`
	// Dir is the working folder, if any.
	Dir string `json:"dir,omitempty"`
	// Exec lets the worker start other programs. It brings /proc, the harmless
	// devices and new terminals with it.
	Exec bool `json:"exec"`
	// Trace lets those programs debug their own children.
	Trace bool `json:"trace,omitempty"`
	// Links are the system's own, such as /bin. They give no access.
	Links []Link `json:"links,omitempty"`
	// PrivateTmp asks for an empty /tmp that ends with the sandbox.
	PrivateTmp bool `json:"private_tmp,omitempty"`
	// Egress lets the worker open channels to the supervisor's proxy. It is never a network interface.
	Egress bool   `json:"egress,omitempty"`
	Limits Limits `json:"limits,omitzero"`
	// Edition is that of the hidden files, for a worker that is restarted whenever they change.
	Edition int `json:"edition,omitempty"`
}

// Link is a symbolic link that a backend with its own file tree must make.
type Link struct {
	Path   string `json:"path"`
	Target string `json:"target"`
}

// Access is how a path is given to a worker.
type Access string

// The kinds of access.
const (
	ReadOnly  Access = "read-only"
	ReadWrite Access = "read-write"
	// Hidden takes a path out of a folder granted earlier.
	Hidden Access = "hidden"
)

// Purpose says why a path is in a grant.
type Purpose string

// The purposes that the supervisor tells apart. Package sandbox has the others.
const (
	ForGit    Purpose = "git"
	ForSystem Purpose = "system"
	// ForSecret marks the mask of a hidden file in the workspace.
	ForSecret Purpose = "may hold secrets"
)

// Mount gives or hides one path.
type Mount struct {
	Path    string  `json:"path"`
	Access  Access  `json:"access"`
	Purpose Purpose `json:"purpose"`
	// Source is the host's path that appears at Path, if that is not Path itself.
	Source string `json:"source,omitempty"`
	// Upper makes a writable mount an overlay: the source never changes, and what
	// is written is kept under this folder, which outlives the sandbox.
	Upper string `json:"upper,omitempty"`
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
