package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

// scenario records one round's samples.
type scenario struct {
	name string
	run  func(context.Context, *bench) error
}

func scenarios() []scenario {
	return []scenario{{"calls", calls}, {"exec", wrap}, {"memory", memory}, {"grep", grep}, {"build", build}, {"download", download}, {"tree", tree}, {"terminal", terminal}, {"airgap", airgap}, {"store", store}, {"long", long}, {"mcp", mcp}, {"backends", backends}, {"serve", serve}}
}

func patterns() []string {
	return []string{`ErrDeadlineExceeded`, `func \w+Context\(`, `(?i)deprecated:`}
}

func rows() []row {
	all := []row{
		{title: "Shell call", unit: "ms", figure: "shell", peer: series{"shell", codex}, target: ratio{1, 20}},
		{title: "File read, against that shell call", unit: "ms", figure: "read", peer: series{"shell", codex}, target: ratio{1, 30}},
		{title: "Start to first request", unit: "ms", figure: "start", peer: series{"start", codex}, target: ratio{1, 5}},
		{title: "A whole `exec -- true`", unit: "ms", figure: "exec", peer: series{"exec", codex}, target: ratio{2, 3}},
		{title: "Peak PSS of all processes", unit: "MiB", figure: "memory", peer: series{"memory", codex}, target: ratio{1, 2}},
		{title: "A session's first shell call", unit: "ms", figure: "first shell", peer: series{"first shell", codex}},
	}
	for _, p := range patterns() {
		all = append(all, row{title: "grep `" + p + "`", unit: "ms", figure: p, peer: series{p, ripgrep}, target: ratio{3, 2}})
	}
	all = append(all, row{title: "A session's first grep", unit: "ms", figure: "first grep", peer: series{"first grep", ripgrep}})
	return slices.Concat(all, workRows(), terminalRows(), airgapRows(), storeRows(), longRows(), mcpRows(), backendRows(), serveRows())
}

// echo's output is not in its command, so an error that quotes the command does not pass for it.
func echo(a agent, n int) step {
	return step{call: a.shell(fmt.Sprintf("echo call-$((%d+1000))", n)), want: fmt.Sprintf("call-%d", n+1000)}
}

func read(n int) step {
	return step{call: scripted.Use("read", catalog.ReadArgs{Path: fileName(n)}), want: lastLine(n)}
}

func calls(ctx context.Context, b *bench) error {
	for _, a := range b.agents {
		var steps []step
		for n := range files {
			steps = append(steps, echo(a, n))
		}
		t, err := a.session(ctx, b.workspace, steps)
		if err != nil {
			return err
		}
		b.recordTimes("start", a.name, t.start)
		b.recordTimes("first shell", a.name, t.calls[0])
		b.recordTimes("shell", a.name, t.calls...)
	}
	var steps []step
	for n := range files {
		steps = append(steps, read(n))
	}
	t, err := b.bulkhead.session(ctx, b.workspace, steps)
	b.recordTimes("read", ours, t.calls...)
	return err
}

// wrap times one command in each agent's sandbox, with no model, from the program's start to its end.
func wrap(ctx context.Context, b *bench) error {
	for range 5 {
		for _, a := range b.agents {
			cmd := command(ctx, a.home, b.workspace, a.program, slices.Concat(a.wrapper, []string{"--", "true"})...)
			began := time.Now()
			if out, err := cmd.CombinedOutput(); err != nil {
				return fmt.Errorf("%s ended with %w\n%s", a.name, err, out)
			}
			b.recordTimes("exec", a.name, time.Since(began))
		}
	}
	return nil
}

// memory has sessions of its own, since sampling takes time. The task lists,
// searches, reads, edits and runs, so Bulkhead ends it with five tool workers.
func memory(ctx context.Context, b *bench) error {
	for _, a := range b.agents {
		if err := write(filepath.Join(b.workspace, "edit.txt"), "before\n"); err != nil {
			return err
		}
		steps := []step{
			{call: scripted.Use("list_dir", catalog.ListDirArgs{}), want: fileName(1)},
			{call: scripted.Use("grep", catalog.GrepArgs{Pattern: "file 2"}), want: lastLine(2)},
			{call: scripted.Use("read", catalog.ReadArgs{Path: "edit.txt"}), want: "before"},
			{call: scripted.Use("edit", catalog.EditArgs{Path: "edit.txt", Replacement: catalog.Replacement{OldString: "before", NewString: "after"}})},
			{call: a.shell("cat edit.txt"), want: "after"},
			echo(a, 0),
		}
		if a.name != ours {
			for i, line := range []string{"ls", "grep 'file 2' *.txt", "cat edit.txt", "sed -i s/before/after/ edit.txt"} {
				steps[i].call = a.shell(line)
			}
		}
		var p peak
		for i := range steps {
			steps[i].before = p.sample
		}
		sampling, stop := context.WithCancel(ctx)
		var sampler sync.WaitGroup
		sampler.Go(func() {
			for ; sampling.Err() == nil; time.Sleep(2 * time.Millisecond) {
				_ = p.sample() // A lasting fault also fails the next step.
			}
		})
		_, err := a.session(ctx, b.workspace, steps)
		stop()
		sampler.Wait()
		if err != nil {
			return err
		}
		b.record("memory", a.name, float64(p.bytes)/(1<<20))
	}
	return nil
}

// peak is the most PSS seen in the pid namespace, less the benchmark's own.
type peak struct {
	mu    sync.Mutex
	bytes int64
}

func (p *peak) sample() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var sum int64
	for _, process := range proctree.Of(1)[1:] {
		bytes, err := process.PSS()
		if ended := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH); err != nil && !ended {
			return err
		}
		sum += bytes
	}
	p.bytes = max(p.bytes, sum)
	return nil
}

// grep runs ripgrep just before each call, while Bulkhead waits for the model.
func grep(ctx context.Context, b *bench) error {
	search := func(pattern string) (string, time.Duration, error) {
		cmd := command(ctx, b.bulkhead.home, b.source, "rg", "--line-number", "--no-heading", "-e", pattern, ".")
		began := time.Now()
		out, err := cmd.Output()
		if err != nil {
			err = fmt.Errorf("rg %s: %w", pattern, err)
		}
		return string(out), time.Since(began), err
	}
	var steps []step
	// The first call also starts the worker, and is a figure of its own.
	searches, figures := append(patterns()[:1], patterns()...), append([]string{"first grep"}, patterns()...)
	peer := make([]time.Duration, len(searches))
	for i, pattern := range searches {
		out, _, err := search(pattern)
		if err != nil {
			return err
		}
		steps = append(steps, step{
			call: scripted.Use("grep", catalog.GrepArgs{Pattern: pattern}),
			want: witness(out),
			before: func() (err error) {
				_, peer[i], err = search(pattern)
				return err
			},
		})
	}
	t, err := b.bulkhead.session(ctx, b.source, steps)
	if err != nil {
		return err
	}
	for i, figure := range figures {
		b.recordTimes(figure, ours, t.calls[i])
		b.recordTimes(figure, ripgrep, peer[i])
	}
	return nil
}

// witness is a file that the tool must name. It is the last with a match, which
// a search that gave up early would miss, or the first if the matches overflow a result.
func witness(matches string) string {
	const fits = 28_000
	var names []string
	for line := range strings.Lines(matches) {
		name, _, _ := strings.Cut(strings.TrimPrefix(line, "./"), ":")
		names = append(names, name)
	}
	if len(matches) > fits {
		return slices.Min(names)
	}
	return slices.Max(names)
}
