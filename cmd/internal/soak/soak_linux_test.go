//go:build slow

package soak

import (
	"debug/buildinfo"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"bulkhead/cmd/internal/harness"
)

var (
	seed  = flag.Uint64("seed", 0, "draws the calls, the faults and their moments; 0 picks one")
	calls = flag.Int("calls", 10_000, "the least number of calls")
	raced = flag.Bool("raced", false, "expect the console and the supervisor to have the race detector")
)

func TestSoak(t *testing.T) {
	if !inside(t) {
		return
	}
	if *seed == 0 {
		*seed = 1 + rand.Uint64N(1<<32)
	}
	fmt.Printf("SEED=%d CALLS=%d\n", *seed, *calls)
	w, began := newWorld(t, *seed), time.Now()
	if *raced {
		w.proveDetector()
	}

	w.steady("workers and agents are killed", *calls/4, killWorker, killAgent, killWorker)
	w.steady("launchers are killed and disks fill", *calls/8, killLauncher, fillState, fillWorkspace)
	w.steady("the model's stream is cut, and every worker lives on", *calls/8, cutModel)
	// Each pass has every fault that is still wanted, in a new session.
	for extra := 0; extra < 10; w.session = "" {
		wanted := slices.Clone(faults)
		if w.calls >= *calls {
			wanted, extra = slices.DeleteFunc(wanted, func(f fault) bool { return w.noticed[f] > 0 }), extra+1
		}
		for _, i := range w.random.Perm(len(wanted)) {
			if w.round(wanted[i]); w.random.IntN(3) == 0 {
				w.undo([]fault{"", "", killWorker, killWorker, killLauncher, killSupervisor, killConsole, fillState, fillWorkspace}[w.random.IntN(9)])
			}
		}
	}
	w.finish()

	records := 0
	for _, p := range w.promised {
		for _, count := range p.records {
			records += count
		}
	}
	fmt.Printf("%d calls, of them %d undos; %d recoveries; %d acknowledged records found in %d ledgers; %s\n",
		w.calls, w.undos, w.recoveries, records, len(w.promised), time.Since(began).Round(time.Second))
	fmt.Printf("%-32s %6s %6s\n", "Fault", "Struck", "Hit")
	for _, f := range faults {
		if fmt.Printf("%-32s %6d %6d\n", f, w.struck[f], w.noticed[f]); w.noticed[f] == 0 {
			t.Errorf("this never hit: %s", f)
		}
	}
}

// steady holds one supervisor and its workers to what they had early on.
func (w *world) steady(while string, calls int, kinds ...fault) {
	before := w.calls
	samples := w.stretch(calls, kinds...)
	fmt.Printf("One supervisor, for %d calls and %d faults, while %s:\n", w.calls-before, len(samples)*len(kinds), while)
	fmt.Printf("  %-48s %6s %6s %6s\n", "", "Early", "Late", "Slack")
	for _, g := range gauges(samples) {
		early, late := g.trend(samples)
		fmt.Printf("  %-48s %6d %6d %6d\n", g, early, late, g.slack(early, len(samples)))
	}
	w.hold(noGrowth(samples))
}

// proveDetector shows that the programs have the detector, and that a report would fail the run.
func (w *world) proveDetector() {
	for _, program := range []string{"bulkhead", "bulkhead-supervisor"} {
		info, err := buildinfo.ReadFile(filepath.Join(harness.Bin(w.t), program))
		if err != nil || !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
			w.t.Fatalf("%s is not built with -race (%v)", program, err)
		}
	}
	racy := filepath.Join(w.t.TempDir(), "racy")
	build := exec.Command("go", "build", "-race", "-buildvcs=false", "-o", racy, "./testdata/racy")
	build.Env = append(os.Environ(), "CGO_ENABLED=1")
	if out, err := build.CombinedOutput(); err != nil {
		w.t.Fatalf("%v\n%s", err, out)
	}
	planted := w.Launch(w.Program(racy))
	planted.Wait()
	finds(w.t, w.noRaces(), "DATA RACE")
	must(w.t, os.Remove(fmt.Sprint(w.raceLog(), ".", planted.Cmd.Process.Pid)))
}
