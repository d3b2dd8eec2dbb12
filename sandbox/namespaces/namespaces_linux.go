package namespaces

import (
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
	overlays atomic.Bool
	bounds   bounds.Keeper
}

// Name implements sandbox.Backend.
func (*Backend) Name() string { return "namespaces" }

// Probe implements sandbox.Backend.
func (b *Backend) Probe(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	facts, err := survey.Facts(q)
	if err != nil {
		return facts, err
	}
	try := func(overlay bool) error {
		p := plan.Plan{Walls: plan.Namespaces, ABI: plan.LandlockABI(), Build: true, TryOverlay: overlay}
		return launch.Probe(ctx, []string{q.Program}, sandbox.Spec{Program: q.Program}, p, launch.Cloned(attributes()))
	}
	overlays := layout.CanHoldUpper(facts.CacheDir) && try(true) == nil
	if !overlays {
		err = try(false)
	}
	if ctx.Err() != nil {
		return facts, ctx.Err()
	}
	if err != nil {
		return facts, &sandbox.Unavailable{Backend: b.Name(), Reason: err.Error(), Fix: layout.Fix()}
	}
	b.overlays.Store(overlays)
	layout.Describe(&facts, b.Name(), overlays)
	return facts, b.bounds.Probe(&facts, q.Limits, bounds.Walls{UserNamespace: true, SizedTemp: facts.Temp == ""})
}

// Start implements sandbox.Backend.
func (b *Backend) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	return layout.Start(ctx, s, b.overlays.Load(), func(s sandbox.Spec, p plan.Plan, ended func()) (sandbox.Process, error) {
		p.Build = true
		return launch.Start(ctx, []string{s.Program}, s, p, launch.Cloned(attributes()), launch.After(ended), launch.Bounded(&b.bounds))
	})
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
