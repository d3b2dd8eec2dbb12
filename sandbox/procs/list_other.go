//go:build !darwin

package procs

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

// List returns nothing where there is no /proc.
func List() (all []Process) {
	// These count from the field after the program's name.
	const state, parent, started = 0, 1, 19
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // it may have ended
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > started && fields[state] != "Z" {
			p := Process{PID: pid}
			p.Parent, _ = strconv.Atoi(fields[parent])
			p.Started, _ = strconv.ParseInt(fields[started], 10, 64)
			all = append(all, p)
		}
	}
	return all
}
