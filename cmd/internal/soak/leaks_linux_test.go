package soak

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"bulkhead/cmd/internal/proctree"
)

// noProcesses waits until the soak is alone. It is process 1, so every orphan is its child, and it must be waiting for no other.
func noProcesses(within time.Duration) error {
	for deadline := time.Now().Add(within); ; {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil)
		switch {
		case errors.Is(err, unix.ECHILD):
			return nil
		case pid > 0:
		case time.Now().After(deadline):
			return fmt.Errorf("processes are left: %v", proctree.Of(1)[1:])
		default:
			time.Sleep(2 * time.Millisecond)
		}
	}
}

// noMounts looks at the only mount namespace that is left when no process is.
func (w *world) noMounts() error {
	// Filling a disk changes its options.
	points := func(table string) (paths []string) {
		for line := range strings.Lines(table) {
			paths = append(paths, strings.Fields(line)[4])
		}
		return paths
	}
	if before, now := points(w.mounts), points(w.Read("/proc/self/mountinfo")); !slices.Equal(before, now) {
		return fmt.Errorf("a mount is left: there were %q, and there are %q", before, now)
	}
	return nil
}

// raceLog begins the name of each report. It is on neither of the disks that fill.
func (w *world) raceLog() string { return filepath.Join(w.Root, "race") }

func (w *world) noRaces() (err error) {
	reports, _ := filepath.Glob(w.raceLog() + ".*")
	for _, path := range reports {
		err = errors.Join(err, errors.New("the race detector reports:\n"+w.Read(path)))
	}
	return err
}

var crash = regexp.MustCompile(`(?s)(panic|fatal error): .{0,1000}`)

func noCrash(said string) error {
	if found := crash.FindString(said); found != "" {
		return errors.New("a program crashed: " + found)
	}
	return nil
}

// sample is what one process holds, and in the first two what it and all its descendants do.
type sample [gauges]int

const (
	processes = iota
	allDescriptors
	descriptors
	threads
	memoryKiB
	gauges
)

var gaugeNames = [gauges]string{"processes", "descriptors of all", "descriptors", "threads", "KiB of memory"}

func measure(pid int) (s sample, err error) {
	// Unlike fd, fdinfo can be listed with only the capability to trace.
	count := func(pid int, folder string) int {
		entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/%s", pid, folder)) // a process that has just ended holds nothing
		return len(entries)
	}
	tree := proctree.Of(pid)
	if len(tree) == 0 {
		return s, fmt.Errorf("process %d has ended", pid)
	}
	// A process that was never waited for counts too. The soak itself waits for orphans.
	for {
		if orphan, _ := unix.Wait4(-1, nil, unix.WNOHANG, nil); orphan <= 0 {
			break
		}
	}
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, p := range tree {
		s[allDescriptors] += count(p.PID, "fdinfo")
	}
	bytes, err := tree[0].Anonymous()
	s[processes], s[descriptors], s[threads], s[memoryKiB] = len(all)-1, count(pid, "fdinfo"), count(pid, "task"), int(bytes>>10)
	if s[descriptors] == 0 {
		err = fmt.Errorf("cannot count the descriptors of process %d", pid)
	}
	return s, err
}

// atRest measures until the descriptors that are closing have done so.
func atRest(pid int) (last sample, err error) {
	for same := 0; same < 3 && err == nil; same++ {
		time.Sleep(20 * time.Millisecond)
		before := last[allDescriptors]
		if last, err = measure(pid); last[allDescriptors] != before {
			same = 0
		}
	}
	return last, err
}

// leastSamples gives each quarter two.
const leastSamples = 8

// trend gives a gauge's most in the second quarter of the samples, when all is warm, and its least in the last.
// A leak lifts even the least, and what is only slow to close does not.
func trend(samples []sample, gauge int) (early, late int) {
	var values []int
	for _, s := range samples {
		values = append(values, s[gauge])
	}
	quarter := len(values) / 4
	return slices.Max(values[quarter : 2*quarter]), slices.Min(values[len(values)-quarter:])
}

func noGrowth(samples []sample) (err error) {
	for gauge, name := range gaugeNames {
		early, late := trend(samples, gauge)
		// Go keeps the threads of its busiest moment, and gives memory back slowly, which few samples cannot even out.
		if slack := map[int]int{threads: 3, memoryKiB: early / min(len(samples)/2, 8)}[gauge]; late > early+slack {
			err = errors.Join(err, fmt.Errorf("a leak: %s grew from %d to %d", name, early, late))
		}
	}
	if err != nil {
		err = fmt.Errorf("%w\n%q were %v", err, gaugeNames, samples)
	}
	return err
}
