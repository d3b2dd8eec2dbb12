// Bench measures Bulkhead beside Codex and ripgrep, as docs/benchmarks.md
// describes. It runs itself again in namespaces that have only loopback, so
// nothing measured can reach a network or outlive it.
//
// To add a figure, record it in a scenario and give it a row.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"bulkhead/cmd/internal/isolate"
)

// options are the flags. The run inside the namespaces gets them all filled in.
type options struct {
	bin, dir, codex, source, only, kube string
	rounds                              int
	inside                              bool
}

func main() {
	var o options
	flag.StringVar(&o.bin, "bin", "bin", "the `folder` of Bulkhead's programs")
	flag.StringVar(&o.dir, "dir", "", "a `folder` on a real disk for Codex, homes and ledgers (default: in the user's cache)")
	flag.StringVar(&o.codex, "codex", os.Getenv("BULKHEAD_BENCH_CODEX"), "Codex's native `program` (default: install it with npm)")
	flag.StringVar(&o.source, "source", "", "the `tree` to search (default: Go's source)")
	flag.StringVar(&o.only, "only", "", "run one `scenario`: calls, exec, memory, grep, build, download, tree, terminal, airgap, backends, store, serve, long or mcp")
	flag.StringVar(&o.kube, "kube", os.Getenv("BULKHEAD_BENCH_KUBE"), "a settings `file` that names a cluster and an image, for the scenario kube")
	flag.IntVar(&o.rounds, "rounds", 9, "how many times each scenario is measured")
	flag.BoolVar(&o.inside, "inside", false, "set by the benchmark for its run inside the namespaces")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	run := prepare
	if o.inside {
		run = measure
	}
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (o options) chosen() []scenario {
	return slices.DeleteFunc(scenarios(), func(s scenario) bool { return o.only != "" && o.only != s.name })
}

// prepare does what needs the network, and cleans up after the measuring run.
func prepare(ctx context.Context, o options) (err error) {
	if o.rounds < 1 || len(o.chosen()) == 0 && o.only != kubeScenario || flag.NArg() > 0 {
		flag.Usage()
		return errors.New("bad arguments")
	}
	if o.dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return err
		}
		o.dir = filepath.Join(cache, "bulkhead-bench")
	}
	if err := os.MkdirAll(o.dir, 0o700); err != nil {
		return err
	}
	if err := onDisk(o.dir); err != nil {
		return err
	}
	if o.only == kubeScenario {
		return measureKube(ctx, o)
	} else if o.only == "" && o.kube != "" {
		if err := measureKube(ctx, o); err != nil {
			return err
		}
	}
	for _, program := range []string{"git", "rg", "curl", "go"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w\nThe benchmark needs git, ripgrep, curl and Go.", err)
		}
	}
	if o.codex == "" {
		if o.codex, err = installCodex(ctx, o.dir); err != nil {
			return err
		}
	}
	if o.source == "" {
		root, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
		if err != nil {
			return fmt.Errorf("cannot find Go's source: %w", err)
		}
		o.source = filepath.Join(strings.TrimSpace(string(root)), "src")
	}
	if o.dir, err = os.MkdirTemp(o.dir, "run-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(o.dir)) }()

	args := []string{"-inside", "-only", o.only, "-rounds", strconv.Itoa(o.rounds)}
	for name, path := range map[string]string{"-bin": o.bin, "-dir": o.dir, "-codex": o.codex, "-source": o.source} {
		if path, err = filepath.Abs(path); err != nil {
			return err
		}
		args = append(args, name, path)
	}
	return isolate.Run(ctx, args, []string{"PATH=" + os.Getenv("PATH")})
}

func measure(ctx context.Context, o options) error {
	if err := isolate.Furnish(); err != nil {
		return err
	}
	// The airgap's host is made there, and so is removed with the rest.
	if err := os.Setenv("TMPDIR", o.dir); err != nil {
		return err
	}
	b, err := newBench(ctx, o)
	if err != nil {
		return err
	}
	if err := b.describe(ctx, os.Stdout); err != nil {
		return err
	}
	// Round 0 fills the page cache and each agent's home, and is dropped.
	for round := range o.rounds + 1 {
		fmt.Fprintf(os.Stderr, "round %d of %d\n", round, o.rounds)
		for _, s := range o.chosen() {
			if err := s.run(ctx, b); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
		if round == 0 {
			clear(b.samples)
		}
		slices.Reverse(b.agents)
	}
	printTable(os.Stdout, rows(), b.samples)
	return nil
}
