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
	program  string
	overlays bool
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
	p := plan.Plan{Walls: plan.Namespaces, ABI: plan.LandlockABI()}
	spec := sandbox.Spec{Program: q.Program}
	// A container may allow namespaces yet refuse the /proc that a shell needs.
	try := func(extra ...string) error {
		return launch.Probe(ctx, command(program, spec, nil, append(extra, "--proc", "/proc")...), spec, p)
	}
	// An old bwrap refuses these options at once, so a further try costs little.
	overlays := layout.CanHoldUpper(facts.CacheDir) && try("--overlay-src", facts.Scratch, "--tmp-overlay", "/overlay") == nil
	sizes := overlays || try("--size", "4096", "--tmpfs", "/tmp") == nil
	if !sizes {
		err = try()
	}
	if err != nil {
		if ctx.Err() != nil {
			return facts, ctx.Err()
		}
		fix := layout.Fix()
		if strings.Contains(strings.ToLower(err.Error()), unix.ENOSYS.Error()) {
			fix = "This bwrap needs a newer kernel. `--sandbox namespaces` builds the same walls without it."
		}
		return facts, &sandbox.Unavailable{Backend: b.Name(), Reason: strings.TrimPrefix(err.Error(), "bwrap: "), Fix: fix}
	}
	b.found.Store(&installed{program, overlays})
	layout.Describe(&facts, b.Name(), overlays)
	return facts, b.bounds.Probe(&facts, q.Limits, bounds.Walls{UserNamespace: true, SizedTemp: sizes && facts.Temp == ""})
}

// Start implements sandbox.Backend.
func (b *Backend) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	found := b.found.Load()
	if found == nil {
		return nil, errors.New("cannot start a sandbox: bwrap has not been probed")
	}
	// bwrap follows links, so the worker checks that it was given the very files
	// that the steps name. That is all that --bind-fd does, and older versions lack it.
	return layout.Start(ctx, s, found.overlays, func(s sandbox.Spec, p plan.Plan, ended func()) (sandbox.Process, error) {
		return launch.Start(ctx, command(found.program, s, p.Steps), s, p, launch.After(ended), launch.Bounded(&b.bounds))
	})
}

func find(facts sandbox.Facts, environ []string) (string, bool) {
	for _, dir := range survey.SearchPath(environ) {
		if path, ok := survey.Trusted(facts, filepath.Join(dir, "bwrap")); ok && unix.Access(path, unix.X_OK) == nil {
			return path, true
		}
	}
	return "", false
}
