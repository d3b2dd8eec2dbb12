// Fuzz runs the fuzz targets, one to a core, and gives each a measure of
// processor time, which unlike the clock's does not depend on what else runs.
// It trusts targets.tsv as it does any other source file.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// campaign is what to run, and for how long.
type campaign struct {
	// record is the file of targets, whose folders are named from the working folder.
	record   string
	packages []string
	each     time.Duration
	jobs     int
	// due picks the targets whose time in the record is short, and adds to it.
	due bool
}

func main() {
	c := campaign{record: "cmd/internal/fuzz/targets.tsv"}
	flag.DurationVar(&c.each, "time", 10*time.Second, "processor time for each target")
	flag.IntVar(&c.jobs, "jobs", runtime.GOMAXPROCS(0), "how many targets run at once")
	flag.BoolVar(&c.due, "due", false, "give each target only what it lacks of -time in "+c.record+", and record it there")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: fuzz [FLAGS] [PACKAGES]\nRun it from the top of the checkout.")
		flag.PrintDefaults()
	}
	flag.Parse()
	c.packages = flag.Args()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := c.run(ctx, os.Stdout)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "fuzz:", err)
		os.Exit(1)
	}
}

func (c campaign) run(ctx context.Context, w io.Writer) error {
	if c.each < time.Second || c.jobs < 1 {
		return errors.New("-time must be at least 1s, and -jobs at least 1")
	}
	picked, err := c.pick(ctx)
	if err != nil {
		return err
	}
	e, err := newEngine(ctx)
	if err != nil {
		return err
	}
	defer e.close()

	var (
		all    errgroup.Group
		mu     sync.Mutex
		failed []string
	)
	all.SetLimit(c.jobs)
	for _, t := range picked {
		all.Go(func() error {
			if ctx.Err() != nil {
				return nil
			}
			got, err := e.fuzz(ctx, t, c.each)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failed = append(failed, t.String())
				fmt.Fprintf(w, "FAIL %s\n%v\n", t, err)
				got = effort{} // what is mended is new code, and starts again
			} else {
				fmt.Fprintf(w, "ok   %s: %d runs in %d s\n", t, got.runs, got.time/time.Second)
			}
			if t.effort = got; c.due {
				return update(c.record, t)
			}
			return nil
		})
	}
	if err := all.Wait(); err != nil {
		return err
	}
	if failed != nil {
		return fmt.Errorf("%d of %d targets failed: %s", len(failed), len(picked), strings.Join(failed, ", "))
	}
	if ctx.Err() != nil {
		return errors.New("stopped before every target had its time")
	}
	fmt.Fprintf(w, "%d targets ran, and none failed.\n", len(picked))
	return nil
}

// pick gives the targets to run, in the record's order, each with the effort that counts toward its time.
func (c campaign) pick(ctx context.Context) ([]target, error) {
	all, err := load(c.record)
	if err != nil {
		return nil, err
	}
	if len(c.packages) > 0 {
		list := exec.CommandContext(ctx, "go", append([]string{"list", "-f", "{{.Dir}}"}, c.packages...)...)
		list.Stderr = os.Stderr
		out, err := list.Output()
		if err != nil {
			return nil, fmt.Errorf("cannot list the packages: %w", err)
		}
		dirs := strings.Split(string(out), "\n")
		all = slices.DeleteFunc(all, func(t target) bool {
			dir, _ := filepath.Abs(t.dir) // without a working folder, go list has failed
			return !slices.Contains(dirs, dir)
		})
		if len(all) == 0 {
			return nil, errors.New("those packages have no fuzz target")
		}
	}
	if c.due {
		return slices.DeleteFunc(all, func(t target) bool { return t.time >= c.each }), nil
	}
	for i := range all {
		all[i].effort = effort{}
	}
	return all, nil
}
