package soak

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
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
	// One of the machine's may go meanwhile, when its owner deletes the mount point.
	added := points(w.Read("/proc/self/mountinfo"))
	for _, path := range points(w.mounts) {
		if i := slices.Index(added, path); i >= 0 {
			added = slices.Delete(added, i, i+1)
		}
	}
	if len(added) > 0 {
		return fmt.Errorf("a mount is left: %q", added)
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

// gauge is something that can leak, in all programs together or in those of one name.
type gauge struct{ what, in string }

const (
	processes   = "processes"
	descriptors = "descriptors"
	threads     = "threads"
	memoryKiB   = "KiB of memory"

	// all and first are what gauge.in has for the whole tree of processes, and for its root.
	all, first = "all", "the supervisor"
)

func (g gauge) String() string { return g.what + " in " + g.in }

// slack is how much a gauge may grow. Go keeps the threads of its busiest moment, and gives memory back slowly, which few samples cannot even out.
// A worker may be so little used that it first collects garbage late, at a heap of 4 MiB and with a thread for each processor.
func (g gauge) slack(early, samples int) int {
	slack := map[string]int{threads: 3, memoryKiB: early / min(samples/2, 8)}[g.what]
	if g.in != first {
		slack += map[string]int{threads: runtime.NumCPU(), memoryKiB: 4 << 10}[g.what]
	}
	return slack
}

// sample is what a process and its descendants hold.
type sample map[gauge]int

func measure(pid int) (sample, error) {
	// Unlike fd, fdinfo can be listed with only the capability to trace.
	count := func(pid int, folder string) int {
		entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/%s", pid, folder)) // a process that has just ended holds nothing
		return len(entries)
	}
	tree := proctree.Of(pid)
	if len(tree) == 0 {
		return nil, fmt.Errorf("process %d has ended", pid)
	}
	// A process that was never waited for counts too. The soak itself waits for orphans.
	for {
		if orphan, _ := unix.Wait4(-1, nil, unix.WNOHANG, nil); orphan <= 0 {
			break
		}
	}
	listed, _ := filepath.Glob("/proc/[0-9]*")
	s := sample{{processes, all}: len(listed) - 1, {descriptors, first}: count(pid, "fdinfo")}
	for _, p := range tree {
		name := first
		if p.PID != pid {
			name = programOf(p)
		}
		bytes, err := p.Anonymous()
		if p.PID == pid && (err != nil || s[gauge{descriptors, first}] == 0) {
			return nil, errors.Join(fmt.Errorf("cannot measure process %d", pid), err)
		}
		s[gauge{descriptors, all}] += count(p.PID, "fdinfo")
		s[gauge{threads, name}] += count(p.PID, "task")
		s[gauge{memoryKiB, name}] += int(bytes >> 10)
	}
	return s, nil
}

// programOf names a process in a way that outlasts its restart: by its program, and a worker also by its job.
func programOf(p proctree.Process) string {
	name := filepath.Base(p.Args[0])
	if len(p.Args) > 1 && killOf(p) != "" {
		name += " " + p.Args[1]
	}
	return name
}

// atRest measures until the descriptors that are closing have done so.
func atRest(pid int) (last sample, err error) {
	for same, open := 0, (gauge{descriptors, all}); same < 3 && err == nil; same++ {
		time.Sleep(20 * time.Millisecond)
		before := last[open]
		if last, err = measure(pid); last[open] != before {
			same = 0
		}
	}
	return last, err
}

// leastSamples gives each quarter two.
const leastSamples = 8

// gauges lists those of the last sample.
func gauges(samples []sample) []gauge {
	return slices.SortedFunc(maps.Keys(samples[len(samples)-1]), func(a, b gauge) int { return strings.Compare(a.String(), b.String()) })
}

func (g gauge) values(samples []sample) (values []int) {
	for _, s := range samples {
		values = append(values, s[g])
	}
	return values
}

// trend gives a gauge's most in the second quarter of the samples, when all is warm, and its least in the last.
// A leak lifts even the least, and what is only slow to close does not.
func (g gauge) trend(samples []sample) (early, late int) {
	values, quarter := g.values(samples), len(samples)/4
	return slices.Max(values[quarter : 2*quarter]), slices.Min(values[len(values)-quarter:])
}

func noGrowth(samples []sample) (err error) {
	for _, g := range gauges(samples) {
		if early, late := g.trend(samples); late > early+g.slack(early, len(samples)) {
			err = errors.Join(err, fmt.Errorf("a leak: %s grew from %d to %d, by way of %v", g, early, late, g.values(samples)))
		}
	}
	return err
}
