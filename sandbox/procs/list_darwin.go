package procs

import "golang.org/x/sys/unix"

// zombie is SZOMB, of sys/proc.h.
const zombie = 5

// List returns nothing where it may not look.
func List() (all []Process) {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, p := range table {
		if p.Proc.P_stat != zombie {
			all = append(all, Process{int(p.Proc.P_pid), int(p.Eproc.Ppid), p.Proc.P_starttime.Nano()})
		}
	}
	return all
}
