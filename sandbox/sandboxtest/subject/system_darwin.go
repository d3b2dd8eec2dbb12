package subject

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

func trySystem(a Act) (string, error) {
	if a.Verb != "clone" {
		return tryUnix(a)
	}
	if err := unix.Clonefile(a.With, a.Object, 0); err != nil {
		return "", err
	}
	return "", os.RemoveAll(a.Object)
}

// commandLine has a process's arguments and then its environment, each ended by a zero.
func commandLine(pid int) (string, error) {
	text, err := unix.SysctlRaw("kern.procargs2", pid)
	return string(text), err
}

func environment(pid int) (string, error) { return commandLine(pid) }

// Marked returns the user's live processes that have mark as one of their arguments.
func Marked(mark string) (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", unix.Getuid()) // none, where that is refused
	for _, p := range all {
		if line, _ := commandLine(int(p.Proc.P_pid)); strings.Contains(line, "\x00"+mark+"\x00") {
			pids = append(pids, int(p.Proc.P_pid))
		}
	}
	return pids
}
