package bwrap

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/launch"
	"bulkhead/sandbox/internal/plan"
	"bulkhead/sandbox/internal/survey"
)

// Backend is --sandbox bwrap. Its zero value is ready for Probe, which must
// succeed before Start.
type Backend struct {
	program atomic.Pointer[string]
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
	if err := launch.Probe(ctx, command(program, spec, nil, "--proc", "/proc"), spec, p); err != nil {
		if ctx.Err() != nil {
			return facts, ctx.Err()
		}
		return facts, &sandbox.Unavailable{Backend: b.Name(), Reason: strings.TrimPrefix(err.Error(), "bwrap: "), Fix: fix()}
	}
	b.program.Store(&program)

	facts.Isolation = sandbox.Isolation{Backend: b.Name(), Strength: sandbox.Full, Layers: []string{"namespaces", "no capabilities", "seccomp"}}
	if p.ABI > 0 {
		facts.Isolation.Layers = append(facts.Isolation.Layers, fmt.Sprintf("Landlock ABI %d", p.ABI))
	}
	if !sandbox.Within("/tmp", append(facts.Writable(), facts.AllowRead...)...) {
		facts.Temp = ""
	}
	return facts, nil
}

// Start implements sandbox.Backend.
func (b *Backend) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	program := b.program.Load()
	if program == nil {
		return nil, errors.New("cannot start a sandbox: bwrap has not been probed")
	}
	// bwrap follows links, so the worker checks that it was given these very
	// files. That is all that --bind-fd does, and older versions lack it.
	p := plan.Plan{Walls: plan.Namespaces, ABI: plan.LandlockABI(), Sources: map[string]plan.FileID{}}
	folders := map[string]bool{}
	for _, m := range s.Grant.Mounts {
		source, err := plan.Open(m.Path)
		if err != nil {
			return nil, fmt.Errorf("cannot start a sandbox: %w\nIt has changed since the session began. Start or resume the session again.", err)
		}
		defer unix.Close(source.FD)
		p.Sources[m.Path], folders[m.Path] = source.ID, source.IsDir
	}
	proc, err := launch.Start(ctx, command(*program, s, folders), s, p)
	if err != nil {
		return nil, fmt.Errorf("cannot start a sandbox: %w", err)
	}
	return proc, nil
}

func find(facts sandbox.Facts, environ []string) (string, bool) {
	for _, dir := range survey.SearchPath(environ) {
		if path, ok := survey.Trusted(facts, filepath.Join(dir, "bwrap")); ok && unix.Access(path, unix.X_OK) == nil {
			return path, true
		}
	}
	return "", false
}

// fix guesses at the cause of a failed start, from the machine's settings.
func fix() string {
	is := func(setting, value string) bool {
		text, _ := os.ReadFile("/proc/sys/" + setting) // absent on most machines
		return strings.TrimSpace(string(text)) == value
	}
	switch {
	case is("kernel/apparmor_restrict_unprivileged_userns", "1"):
		return "AppArmor restricts user namespaces here, as on Ubuntu 24.04: give bwrap a profile that allows them (see docs/sandbox.md)."
	case is("kernel/unprivileged_userns_clone", "0"):
		return "Allow user namespaces: `sudo sysctl kernel.unprivileged_userns_clone=1`."
	case is("user/max_user_namespaces", "0"):
		return "Allow user namespaces: `sudo sysctl user.max_user_namespaces=15000`."
	}
	return "Allow user namespaces. In Docker, that takes `--security-opt` with seccomp=unconfined, apparmor=unconfined and systempaths=unconfined (see docs/sandbox.md)."
}
