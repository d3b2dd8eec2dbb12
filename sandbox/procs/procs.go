// Package procs lists the processes that can be seen from here, on Linux and macOS. It trusts the kernel.
package procs

// Process is one that has not ended.
type Process struct {
	PID, Parent int
	// Started grows with the time of its start, in a unit of the system's.
	Started int64
}

// Descendants lists those of a process, in whatever session, each after its parent.
func Descendants(all []Process, root int) (found []int) {
	children := map[int][]int{}
	for _, p := range all {
		children[p.Parent] = append(children[p.Parent], p.PID)
	}
	found = children[root]
	delete(children, root)
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i])
	}
	return found
}
