//go:build unix

package tether

import (
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox/procs"
)

// family lists the rest of the session that root leads or led, and all their descendants.
func family(root int) (found []int) {
	all := procs.List()
	for _, p := range all {
		if session, err := unix.Getsid(p.PID); err == nil && session == root && p.PID != root {
			found = append(append(found, p.PID), procs.Descendants(all, p.PID)...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// membersFrom returns how a reaper finds what it must end. A detached command has neither its session nor a parent
// in it. But walls let a process signal only those inside them, so there it is whatever can be signalled.
// That is relied on only if the launcher cannot be, and never for a process older than the reaper.
func membersFrom(launcher int, walled bool, reach func(pid int) error) func() []int {
	self := os.Getpid()
	if !walled || launcher <= 1 || !errors.Is(reach(launcher), unix.EPERM) {
		return func() []int { return family(self) }
	}
	return func() (found []int) {
		all := procs.List()
		at := slices.IndexFunc(all, func(p procs.Process) bool { return p.PID == self })
		for _, p := range all {
			if at >= 0 && p.PID != self && p.Started >= all[at].Started && reach(p.PID) == nil {
				found = append(found, p.PID)
			}
		}
		return found
	}
}

// sweeping keeps a reaper from leaving while its other sweep has processes stopped.
var sweeping sync.Mutex

// sweep stops the members until there is no new one, since a stopped process cannot fork. It then kills them, and waits until they are gone.
func sweep(members func() []int) {
	sweeping.Lock()
	defer sweeping.Unlock()
	deadline, stopped := time.Now().Add(lingering), map[int]bool{}
	for known := -1; known < len(stopped) && time.Now().Before(deadline); {
		known = len(stopped)
		for _, pid := range members() {
			if unix.Kill(pid, unix.SIGSTOP) == nil {
				stopped[pid] = true
			}
		}
	}
	for pid := range stopped {
		_ = unix.Kill(pid, unix.SIGKILL) // it may have ended
	}
	for len(stopped) > 0 && time.Now().Before(deadline) {
		if !slices.ContainsFunc(procs.List(), func(p procs.Process) bool { return stopped[p.PID] }) {
			return
		}
		time.Sleep(2 * time.Millisecond)
	}
}
