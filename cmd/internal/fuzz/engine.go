package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// engine runs Go's fuzzer from test programs of its own building.
type engine struct {
	// scratch holds the programs, and is their HOME.
	scratch string
	// corpus is where `go test -fuzz` keeps what it has found, so each goes on from the other.
	corpus string
	module string
}

func newEngine(ctx context.Context) (engine, error) {
	cache, noCache := exec.CommandContext(ctx, "go", "env", "GOCACHE").Output()
	module, noModule := exec.CommandContext(ctx, "go", "list", "-m").Output()
	if err := errors.Join(noCache, noModule); err != nil {
		return engine{}, fmt.Errorf("cannot ask go for its cache and module: %w", err)
	}
	scratch, err := os.MkdirTemp("", "fuzz")
	return engine{scratch, filepath.Join(strings.TrimSpace(string(cache)), "fuzz"), strings.TrimSpace(string(module))}, err
}

func (e engine) close() { _ = os.RemoveAll(e.scratch) }

// fuzz runs a target until its effort reaches that time, it fails, or ctx ends.
func (e engine) fuzz(ctx context.Context, t target, goal time.Duration) (effort, error) {
	home, err := os.MkdirTemp(e.scratch, "")
	if err != nil {
		return t.effort, err
	}
	defer os.RemoveAll(home)
	// Only this module's code gets counters. Each run clears and scans them all, and a library's would lead the search into the library.
	program := filepath.Join(home, "test.exe")
	build := exec.CommandContext(ctx, "go", "test", "-c", "-vet=off", "-ldflags=-w", "-gcflags="+e.module+"/...=-d=libfuzzer", "-o", program)
	build.Dir = t.dir
	if out, err := build.CombinedOutput(); err != nil && ctx.Err() == nil {
		return t.effort, fmt.Errorf("%s%w", out, err)
	}
	for t.time < goal && ctx.Err() == nil {
		more, err := e.round(ctx, t, program, (goal-t.time)*21/20+time.Second)
		if err != nil || more.runs == 0 {
			return t.effort, err
		}
		t.time, t.runs = t.time+more.time, t.runs+more.runs
	}
	return t.effort, nil
}

var (
	progress = regexp.MustCompile(`(?m)^fuzz: elapsed: \S+, (?:execs: (\d+))?.*\n`)
	// Go's fuzzer at times takes its own deadline, or an interrupt, for a failure. It then says nothing else.
	stopped = regexp.MustCompile(`\A--- FAIL: \S+ \(\S+\)\n +context (deadline exceeded|canceled)\nFAIL\n\z`)
)

// round fuzzes for that long by the clock. A target that this system lacks or skips makes no runs.
func (e engine) round(ctx context.Context, t target, program string, length time.Duration) (effort, error) {
	// By default a minute may go into shrinking each input that finds new code.
	cmd := exec.CommandContext(ctx, program, "-test.run=^$", "-test.fuzz=^"+t.name+"$", "-test.parallel=1", "-test.fuzzminimizetime=100x",
		"-test.fuzztime="+length.String(), "-test.fuzzcachedir="+filepath.Join(e.corpus, e.module, t.dir))
	cmd.Dir = t.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(program), "TMPDIR=" + os.TempDir(), "GOMAXPROCS=1", "GOGC=400"}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = time.Minute
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		if ctx.Err() != nil {
			err = nil
		}
		return effort{}, err
	}
	said := progress.ReplaceAllString(string(out), "")
	interrupted := ctx.Err() != nil && !strings.Contains(said, "--- FAIL")
	if !cmd.ProcessState.Success() && !interrupted && !stopped.MatchString(said) {
		return effort{}, fmt.Errorf("%s%w", said, err)
	}
	// The time includes that of the fuzzer's worker process, which it has waited for.
	got := effort{time: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
	for _, line := range progress.FindAllStringSubmatch(string(out), -1) {
		runs, _ := strconv.ParseInt(line[1], 10, 64) // other lines of progress have none
		got.runs = max(got.runs, runs)
	}
	return got, nil
}
