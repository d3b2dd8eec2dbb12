package namespaces

import (
	"cmp"
	"context"
	"os"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/bounds"
	"bulkhead/sandbox/internal/launch"
	"bulkhead/sandbox/internal/layout"
	"bulkhead/sandbox/internal/plan"
	"bulkhead/sandbox/internal/survey"
)

// Backend is --sandbox namespaces. Its zero value is ready for Probe.
type Backend struct {
	trial  atomic.Pointer[layout.Trial]
	bounds bounds.Keeper
}

// Name implements sandbox.Backend.
func (*Backend) Name() string { return "namespaces" }

// Probe implements sandbox.Backend.
func (b *Backend) Probe(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	facts, err := survey.Facts(q)
	if err != nil {
		return facts, err
	}
	trial, err := layout.Try(ctx, facts, q, b.Name(), func(ctx context.Context) (layout.Found, error) { return b.try(ctx, q.Program, facts.CacheDir) })
	if err != nil {
		return facts, err
	}
	b.trial.Store(trial)
	layout.Describe(&facts, b.Name(), trial.Overlays)
	return facts, b.bounds.Probe(&facts, q.Limits, bounds.Walls{UserNamespace: true, SizedTemp: facts.Temp == ""})
}

func (b *Backend) try(ctx context.Context, worker, cache string) (found layout.Found, err error) {
	with := func(overlay bool) error {
		p := plan.Plan{Walls: plan.Namespaces, ABI: plan.LandlockABI(), Build: true, TryOverlay: overlay}
		return launch.Probe(ctx, []string{worker}, sandbox.Spec{Program: worker}, p, launch.Cloned(attributes()))
	}
	if found = (layout.Found{Overlays: layout.CanHoldUpper(cache) && with(true) == nil, Sizes: true}); !found.Overlays {
		err = with(false)
	}
	if err == nil || ctx.Err() != nil {
		return found, ctx.Err()
	}
	return found, &sandbox.Unavailable{Backend: b.Name(), Reason: err.Error(), Fix: layout.Fix()}
}

// Start implements sandbox.Backend.
func (b *Backend) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	trial := cmp.Or(b.trial.Load(), &layout.Trial{})
	process, err := layout.Start(ctx, s, trial.Overlays, func(s sandbox.Spec, p plan.Plan, ended func()) (sandbox.Process, error) {
		p.Build = true
		return launch.Start(ctx, []string{s.Program}, s, p, launch.Cloned(attributes()), launch.After(ended), launch.Bounded(&b.bounds))
	})
	return process, trial.Explain(ctx, err)
}

// attributes start a program as process 1 of new namespaces, as the same user.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Setsid: true,
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
			unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}},
		// Held until the tree is built. An overlay goes on acting with its maker's rights over files.
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN},
	}
}
