package appcontainer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/windows"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
	"bulkhead/sandbox/internal/survey"
	"bulkhead/sandbox/verify"
	"bulkhead/sandbox/winproc"
)

// Backend is --sandbox appcontainer.
type Backend struct {
	mu sync.Mutex
	// These are set by the first probe, and last as long as the process.
	lease   *lease
	machine machine
}

// Name implements sandbox.Backend.
func (*Backend) Name() string { return name }

// Probe implements sandbox.Backend.
func (b *Backend) Probe(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	facts, err := survey.Facts(q)
	if err != nil {
		return facts, err
	}
	facts.Can.Masks, facts.Isolation = true, isolation()
	facts.Isolation.Gaps = append(facts.Isolation.Gaps, facts.Windows.Gaps()...)
	if err := limit(&facts, q.Limits); err != nil {
		return facts, err
	}
	if err = b.begin(ctx, facts.CacheDir, q.Program); err == nil {
		err = b.try(ctx, q.Program)
	}
	if err != nil {
		return facts, unavailable(ctx, err, "It takes Windows 10 version 1809 or later, and a user who may make AppContainer profiles.")
	}
	if err := verify.Once(ctx, b, facts, q); err != nil {
		return facts, err
	}
	if err := b.prepare(ctx, facts, q); err != nil {
		return facts, unavailable(ctx, err, "Keep the workspace and the allowed paths on a local NTFS drive, in folders that you own.")
	}
	return facts, nil
}

func unavailable(ctx context.Context, err error, fix string) error {
	reason, own, _ := strings.Cut(err.Error(), "\n")
	return cmp.Or[error](ctx.Err(), &sandbox.Unavailable{Backend: name, Reason: reason, Fix: cmp.Or(own, fix)})
}

func limit(facts *sandbox.Facts, asked sandbox.Limits) error {
	const leastProcesses, mostProcesses, leastMiB, mostMiB = 32, 1 << 22, 128, 1 << 30
	limits := sandbox.Limits{Processes: cmp.Or(asked.Processes, 8192), MemoryMiB: cmp.Or(asked.MemoryMiB, max(leastMiB, committableMiB()*9/10))}
	if limits.Processes < leastProcesses || limits.Processes > mostProcesses || limits.MemoryMiB < leastMiB || limits.MemoryMiB > mostMiB {
		return fmt.Errorf("cannot limit a sandbox to %d processes and %d MiB of memory\nUse %d to %d processes and %d to %d MiB, or 0 for the default.",
			limits.Processes, limits.MemoryMiB, leastProcesses, mostProcesses, leastMiB, mostMiB)
	}
	facts.Limits = limits
	facts.Isolation.Limits = fmt.Sprintf("job object: %d processes, %d MiB of memory, temp space not limited", limits.Processes, limits.MemoryMiB)
	return nil
}

// begin takes a lease, and leaves a process behind that cleans up when this one ends, however it ends.
func (b *Backend) begin(ctx context.Context, cache, program string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.lease != nil {
		return nil
	} else if userenv.NewProc("DeriveAppContainerSidFromAppContainerName").Find() != nil {
		return errUnsupported
	}
	local, localErr := windows.KnownFolderPath(windows.FOLDERID_LocalAppData, 0)
	system, systemErr := windows.GetSystemDirectory()
	if err := cmp.Or(localErr, systemErr); err != nil {
		return fmt.Errorf("cannot find Windows' own folders: %w", err)
	}
	l, err := newLease(ctx, host{}, filepath.Join(cache, name))
	if err != nil {
		return err
	}
	if err := leaveSweeper(program, l, system); err != nil {
		return errors.Join(err, l.alive.Close())
	}
	b.lease, b.machine = l, machine{Owner: l.dir, Salt: l.salt, Session: l.id, LocalAppData: local, System: system}
	return nil
}

func leaveSweeper(program string, l *lease, workIn string) error {
	cmd := &exec.Cmd{Path: program, Args: []string{program, sandbox.SweepRole, filepath.Dir(l.dir), l.id}, Dir: workIn,
		SysProcAttr: &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot start the process that cleans up: %w", err)
	}
	return cmd.Process.Release()
}

// try really starts a worker.
func (b *Backend) try(ctx context.Context, program string) error {
	proc, err := b.start(ctx, sandbox.Spec{Program: program, Args: []string{"--version"}})
	if err != nil {
		return err
	}
	defer proc.Stream().Close()
	defer context.AfterFunc(ctx, proc.Kill)()
	_, _ = io.Copy(io.Discard, proc.Stream())
	if err := proc.Wait(); err != nil {
		return fmt.Errorf("a worker does not run in an AppContainer: %w", err)
	}
	return nil
}

// prepare gives the large folders their entries now, which may take longer than a worker has to start. A doctor only plans.
func (b *Backend) prepare(ctx context.Context, facts sandbox.Facts, q sandbox.Query) error {
	reader, _ := policy.Tool("read")
	for _, row := range []policy.Row{policy.Shell(), reader} {
		p, err := b.plan(sandbox.Spec{Program: q.Program, Grant: grants.Derive(facts, row)})
		if err == nil && !q.TryAll {
			err = b.lease.hold(ctx, p.View)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *Backend) plan(s sandbox.Spec) (_ plan, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.lease == nil {
		return plan{}, errors.New("the backend has not been probed")
	}
	if s.Program, err = survey.Resolve(s.Program, nil); err != nil {
		return plan{}, fmt.Errorf("cannot find the worker's program: %w", err)
	}
	return planFor(b.machine, s)
}

// Start implements sandbox.Backend.
func (b *Backend) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	proc, err := b.start(ctx, s)
	if err != nil {
		return nil, fmt.Errorf("cannot start a sandbox: %w", err)
	}
	return proc, nil
}

func (b *Backend) start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	p, err := b.plan(s)
	if err != nil {
		return nil, err
	}
	reserved, release, err := b.lease.reserve(ctx, p)
	if err != nil {
		return nil, err
	}
	proc, err := b.carryOut(ctx, p, reserved, s.Stderr)
	if err != nil {
		release()
		return nil, err
	}
	go func() {
		_ = proc.Wait() // its caller learns that too
		release()
	}()
	return proc, nil
}

func (b *Backend) carryOut(ctx context.Context, p plan, reserved string, stderr io.Writer) (_ sandbox.Process, err error) {
	container := &winproc.Container{Childless: !p.Children}
	if container.SID, err = profile(reserved); err != nil {
		return nil, err
	}
	for _, key := range p.Capabilities {
		sid, err := windows.StringToSid(key)
		if err != nil {
			return nil, err
		}
		container.Capabilities = append(container.Capabilities, sid)
	}
	if err := b.lease.hold(ctx, p.View); err != nil {
		return nil, err
	}
	return winproc.StartWorker(winproc.Command{Path: p.Program, Line: p.Line, Dir: p.Dir, Env: p.Env, Container: container,
		Limits: winproc.Limits{Processes: p.Limits.Processes, MemoryMiB: p.Limits.MemoryMiB}}, p.Children, stderr)
}

// SweepIfAsked removes what ended sessions have left, and does not return, if this process's arguments say so.
func SweepIfAsked() {
	if len(os.Args) < 3 || len(os.Args) > 4 || os.Args[1] != sandbox.SweepRole {
		return
	}
	// The record's keys follow from how its folder is spelled.
	cache, err := survey.Resolve(os.Args[2], nil)
	var did swept
	if err == nil {
		did, err = sweepAfter(context.Background(), host{}, filepath.Join(cache, name), strings.Join(os.Args[3:], ""))
	}
	fmt.Printf("Access lists restored: %d. Profiles deleted: %d. Sessions still running: %d.\n", did.Paths, did.Profiles, did.Alive)
	if err != nil && !os.IsNotExist(err) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
