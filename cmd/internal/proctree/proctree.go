// Package proctree reads processes from Linux's /proc, for tests and
// benchmarks. On other systems it finds none.
package proctree

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Process is a process that was alive when it was listed.
type Process struct {
	PID, Parent int
	Args        []string
	// started tells this process from a later one with its id.
	started string
}

// Of lists a process and all its descendants, parents first, without zombies.
func Of(pid int) []Process {
	entries, _ := os.ReadDir("/proc")
	children := map[int][]Process{}
	var tree []Process
	for _, e := range entries {
		id, err := strconv.Atoi(e.Name())
		if err != nil {
			continue
		}
		if p, ok := stat(id); ok && id == pid {
			tree = append(tree, p)
		} else if ok {
			children[p.Parent] = append(children[p.Parent], p)
		}
	}
	for i := 0; i < len(tree); i++ {
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", tree[i].PID))
		tree[i].Args = strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
		tree = append(tree, children[tree[i].PID]...)
	}
	return tree
}

func stat(pid int) (Process, bool) {
	b, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The name, in brackets, may hold anything. After it come fields 3 onward of proc_pid_stat(5).
	fields := strings.Fields(string(b[strings.LastIndexByte(string(b), ')')+1:]))
	if err != nil || len(fields) < 20 || fields[0] == "Z" || fields[0] == "X" {
		return Process{}, false
	}
	parent, err := strconv.Atoi(fields[1])
	return Process{PID: pid, Parent: parent, started: fields[19]}, err == nil
}

// Alive reports whether this same process still runs.
func (p Process) Alive() bool {
	now, ok := stat(p.PID)
	return ok && now.started == p.started
}

// PSS is the process's proportional set size in bytes. Reading that of a
// process that forbids tracing takes CAP_SYS_PTRACE in its user namespace.
func (p Process) PSS() (int64, error) { return p.size("smaps_rollup", "Pss") }

// Anonymous is the resident bytes that no file backs: heap and stacks. Anyone may read it.
func (p Process) Anonymous() (int64, error) { return p.size("status", "RssAnon") }

func (p Process) size(file, label string) (int64, error) {
	b, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.PID, file))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(b), "\n"+label+":")
	var kib int64
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		return 0, fmt.Errorf("process %d reports no %s: %w", p.PID, label, err)
	}
	return kib << 10, nil
}

// Find is the last process in a tree whose program has this name. Those that only launch it come earlier.
func Find(tree []Process, program string) (Process, error) {
	for _, p := range slices.Backward(tree) {
		if filepath.Base(p.Args[0]) == program {
			return p, nil
		}
	}
	return Process{}, fmt.Errorf("%s is not running", program)
}

// MemoryHolds searches the writable memory of the process whose folder is dir, in any mount of /proc.
func MemoryHolds(dir, text string) (bool, error) {
	maps, err := os.ReadFile(dir + "/maps")
	if err != nil {
		return false, err
	}
	memory, err := os.Open(dir + "/mem")
	if err != nil {
		return false, err
	}
	defer memory.Close()
	const step = 1 << 20
	window := make([]byte, step+len(text))
	for line := range strings.Lines(string(maps)) {
		var from, to int64
		var mode string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &mode); err != nil || !strings.HasPrefix(mode, "rw") {
			continue
		}
		for ; from < to; from += step {
			if n, _ := memory.ReadAt(window[:min(int64(len(window)), to-from)], from); bytes.Contains(window[:n], []byte(text)) {
				return true, nil
			}
		}
	}
	return false, nil
}
