package bwrap

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/bounds"
	"bulkhead/sandbox/internal/launch"
	"bulkhead/sandbox/internal/layout"
	"bulkhead/sandbox/internal/plan"
	"bulkhead/sandbox/internal/survey"
)

// Backend is --sandbox bwrap. Its zero value is ready for Probe, which must
// succeed before Start.
type Backend struct {
	found  atomic.Pointer[installed]
	bounds bounds.Keeper
}

// installed is a bwrap that has started a sandbox.
type installed struct {
	program string
	trial   *layout.Trial
}

// Name implements sandbox.Backend.
func (*Backend) Name() string { return "bwrap" }

// Probe implements sandbox.Backend.
func (b *Backend) Probe(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	facts, err := survey.Facts(q)
	if err != nil {
		return facts, err
	}
	program, ok := find(facts, q.Environ)
	if !ok {
		return facts, &sandbox.Unavailable{Backend: b.Name(), Reason: "it is not installed, or not on PATH outside the folders that workers can write",
			Fix: "Install the bubblewrap package."}
	}
	run := func(ctx context.Context) (layout.Found, error) { return b.try(ctx, program, q.Program, facts) }
	trial, err := layout.Try(ctx, facts, q, b.Name(), run, program)
	if err != nil {
		return facts, err
	}
	b.found.Store(&installed{program, trial})
	layout.Describe(&facts, b.Name(), trial.Overlays)
	return facts, b.bounds.Probe(&facts, q.Limits, bounds.Walls{UserNamespace: true, SizedTemp: trial.Sizes && facts.Temp == ""})
}

func (b *Backend) try(ctx context.Context, bwrap, worker string, facts sandbox.Facts) (found layout.Found, err error) {
	p := plan.Plan{Walls: plan.Namespaces, ABI: plan.LandlockABI()}
	spec := sandbox.Spec{Program: worker}
	// A container may allow namespaces yet refuse the /proc that a shell needs.
	with := func(extra ...string) error {
		return launch.Probe(ctx, command(bwrap, spec, nil, append(extra, "--proc", "/proc")...), spec, p)
	}
	// An old bwrap refuses these options at once, so a further try costs little.
	found.Overlays = layout.CanHoldUpper(facts.CacheDir) && with("--overlay-src", facts.Scratch, "--tmp-overlay", "/overlay") == nil
	if found.Sizes = found.Overlays || with("--size", "4096", "--tmpfs", "/tmp") == nil; !found.Sizes {
		err = with()
	}
	if err == nil || ctx.Err() != nil {
		return found, ctx.Err()
	}
	fix := layout.Fix()
	if strings.Contains(strings.ToLower(err.Error()), unix.ENOSYS.Error()) {
		fix = "This bwrap needs a newer kernel. `--sandbox namespaces` builds the same walls without it."
	}
	return found, &sandbox.Unavailable{Backend: b.Name(), Reason: strings.TrimPrefix(err.Error(), "bwrap: "), Fix: fix}
}

// Start implements sandbox.Backend.
func (b *Backend) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	found := b.found.Load()
	if found == nil {
		return nil, errors.New("cannot start a sandbox: bwrap has not been probed")
	}
	// bwrap follows links, so the worker checks that it was given the very files
	// that the steps name. That is all that --bind-fd does, and older versions lack it.
	process, err := layout.Start(ctx, s, found.trial.Overlays, func(s sandbox.Spec, p plan.Plan, ended func()) (sandbox.Process, error) {
		return launch.Start(ctx, command(found.program, s, p.Steps), s, p, launch.After(ended), launch.Bounded(&b.bounds))
	})
	return process, found.trial.Explain(ctx, err)
}

func find(facts sandbox.Facts, environ []string) (string, bool) {
	for _, dir := range survey.SearchPath(environ) {
		if path, ok := survey.Trusted(facts, filepath.Join(dir, "bwrap")); ok && unix.Access(path, unix.X_OK) == nil {
			return path, true
		}
	}
	return "", false
}
