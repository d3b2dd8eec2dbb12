package reach

import "golang.org/x/sys/unix"

// groupNames returns the names of the processes in a process group.
func groupNames(group int) (names []string) {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.pgrp", group)
	for _, p := range processes {
		names = append(names, unix.ByteSliceToString(p.Proc.P_comm[:]))
	}
	return names
}
