package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// files is how many the workspace has. Each call of a session takes another,
// so that no agent sees a repeat.
const files = 20

// bench is what the scenarios share.
type bench struct {
	bulkhead agent
	// agents is in this round's order.
	agents            []agent
	workspace, source string
	samples           samples
}

func fileName(n int) string { return fmt.Sprintf("file%d.txt", n) }

// lastLine is found in that file alone.
func lastLine(n int) string { return fmt.Sprintf("the end of file %d.", n) }

func fileText(n int) string {
	return strings.Repeat("a line of text, forty characters long..\n", 99) + lastLine(n) + "\n"
}

func newBench(ctx context.Context, o options) (*bench, error) {
	b := &bench{workspace: filepath.Join(o.dir, "work"), source: o.source, samples: samples{}}
	b.bulkhead = bulkheadAgent(o.bin, filepath.Join(o.dir, "bulkhead"))
	b.agents = []agent{b.bulkhead, codexAgent(o.codex, filepath.Join(o.dir, "codex"))}
	for _, a := range b.agents {
		if err := os.Mkdir(a.home, 0o700); err != nil {
			return nil, err
		}
	}
	for n := range files {
		if err := write(filepath.Join(b.workspace, fileName(n)), fileText(n)); err != nil {
			return nil, err
		}
	}
	if out, err := command(ctx, o.dir, b.workspace, "git", "init", "-q").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("git init: %w\n%s", err, out)
	}
	return b, nil
}

// describe prints what a reader needs to judge the figures.
func (b *bench) describe(ctx context.Context, w io.Writer) error {
	programs := []string{"rg"}
	for _, a := range b.agents {
		programs = append(programs, a.program)
	}
	for _, program := range programs {
		out, err := command(ctx, b.bulkhead.home, b.workspace, program, "--version").Output()
		if err != nil {
			return fmt.Errorf("cannot run %s: %w", program, err)
		}
		version, _, _ := strings.Cut(string(out), "\n")
		fmt.Fprintln(w, version)
	}
	// line is what follows a label in a file, to the end of its line.
	line := func(path, label string) string {
		text, _ := os.ReadFile(path)
		_, rest, _ := strings.Cut(string(text), label)
		rest, _, _ = strings.Cut(rest, "\n")
		return strings.Trim(rest, " \t:")
	}
	load, _, _ := strings.Cut(line("/proc/loadavg", ""), " ")
	fmt.Fprintf(w, "%d cores of %s, Linux %s, load %s\n\n", runtime.NumCPU(), line("/proc/cpuinfo", "model name"), line("/proc/sys/kernel/osrelease", ""), load)
	return nil
}

func (b *bench) record(figure, who string, value float64) {
	s := series{figure, who}
	b.samples[s] = append(b.samples[s], value)
}

func (b *bench) recordTimes(figure, who string, spans ...time.Duration) {
	for _, span := range spans {
		b.record(figure, who, span.Seconds()*1000)
	}
}
