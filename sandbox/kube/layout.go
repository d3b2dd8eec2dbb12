package kube

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"bulkhead/sandbox"
	"bulkhead/sandbox/kube/inpod"
)

// container is one kind of grant. A pod's containers are fixed when it is made, so there is one for each
// way of having the workspace, with programs and without. Landlock and seccomp narrow it to each worker's own grant.
type container struct {
	name string
	exec bool
	// These say how it has each volume, if at all.
	work, cache, data sandbox.Access
}

const (
	// surveyor is the container that has every volume, and so can learn the facts.
	surveyor = "write"
	// bare is the one that has none.
	bare = "bare"
)

// containers are in order: a grant gets the first that can hold it.
func containers() []container {
	const ro, rw = sandbox.ReadOnly, sandbox.ReadWrite
	return []container{
		{name: bare},
		{name: "read", work: ro, cache: ro},
		{name: surveyor, work: rw, cache: rw, data: rw},
		{name: "apart", exec: true, cache: rw},
		{name: "tools", exec: true, work: ro, cache: rw},
		{name: "shell", exec: true, work: rw, cache: rw},
	}
}

// layout is where a pod has the project. The workspace has the same path as on the user's machine.
type layout struct {
	// tree is the top of the repository, and volume where the project's volume is mounted.
	workspace, tree, volume string
}

func layoutOf(workspace, tree string) (layout, error) {
	l := layout{workspace, tree, tree}
	if workspace != tree {
		// Anyone may write the top of a volume, and such a folder is not taken for a subfolder's repository.
		l.volume = path.Dir(tree)
	}
	needed := []string{path.Dir(inpod.Program), inpod.Own, "/proc", "/sys", "/dev", "/etc"}
	covers := func(dir string) bool { return sandbox.Within(dir, l.volume) }
	if !path.IsAbs(tree) || strings.Contains(l.volume, ":") || sandbox.Within(l.volume, needed...) || slices.ContainsFunc([]string{"/usr/bin", "/usr/lib", "/bin", "/lib"}, covers) {
		return l, fmt.Errorf("cannot put the workspace at %q in a pod\nIt has the same path there, which must hold no colon and hide none of the system. Work from another folder.", l.volume)
	}
	return l, nil
}

// containerFor picks the container with the least that holds a grant.
func (l layout) containerFor(g sandbox.Grant) (string, error) {
	for _, c := range containers() {
		if c.exec == g.Exec && !slices.ContainsFunc(g.Mounts, func(m sandbox.Mount) bool { return !l.holds(c, m) }) {
			return c.name, nil
		}
	}
	return "", fmt.Errorf("no container of a pod has all that this worker is granted\nOnly %s and Bulkhead's own folders can be written there.", l.volume)
}

func (l layout) holds(c container, m sandbox.Mount) bool {
	has := sandbox.ReadOnly // the image
	switch {
	case m.Access == sandbox.Hidden:
		return true
	case sandbox.Within(m.Path, inpod.Cache):
		has = c.cache
	case sandbox.Within(m.Path, inpod.Data):
		has = c.data
	case sandbox.Within(m.Path, l.volume), m.Purpose == sandbox.ForUser && m.Access == sandbox.ReadOnly && sandbox.Within(l.volume, m.Path):
		has = c.work
	}
	return has == sandbox.ReadWrite || has == m.Access
}

// furnished adds, to the shell's grant alone, the folders that are the pod's own and that programs insist on.
func (l layout) furnished(g sandbox.Grant) sandbox.Grant {
	if !g.Exec || !g.Egress || sandbox.IsApart(g) {
		return g
	}
	var more []sandbox.Mount
	for _, dir := range []string{"/dev/shm", "/tmp"} {
		if l.workspace == l.tree || !sandbox.Within(l.tree, dir) { // or it would give the rest of the repository
			more = append(more, sandbox.Mount{Path: dir, Access: sandbox.ReadWrite, Purpose: sandbox.ForPrivate})
		}
	}
	g.Mounts = append(more, g.Mounts...)
	return g
}
