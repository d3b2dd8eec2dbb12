//go:build unix

package seatbelt

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/survey"
	"bulkhead/sandbox/internal/tether"
	"bulkhead/sandbox/spelling"
	"bulkhead/sandbox/verify"
)

// Backend is --sandbox seatbelt.
type Backend struct {
	// program stands in for Program in tests.
	program string
}

// Name implements sandbox.Backend.
func (*Backend) Name() string { return "seatbelt" }

// Probe implements sandbox.Backend.
func (b *Backend) Probe(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	facts, err := survey.Facts(q)
	if err != nil {
		return facts, err
	}
	if err := b.try(ctx, q.Program); ctx.Err() != nil {
		return facts, ctx.Err()
	} else if err != nil {
		return facts, &sandbox.Unavailable{Backend: b.Name(), Reason: err.Error(),
			Fix: "macOS cannot start one sandbox inside another, so start Bulkhead from a plain terminal."}
	}
	facts.Can = sandbox.Abilities{Masks: true, Records: true}
	facts.Isolation = sandbox.Isolation{Backend: b.Name(), Strength: sandbox.Reduced, Layers: []string{"Seatbelt"}, Gaps: gaps(), Limits: "none",
		Fix: "macOS has no mounts or namespaces for a sandbox. For full strength, work on a Linux machine with --remote."}
	return facts, verify.Once(ctx, b, facts, q)
}

func (b *Backend) try(ctx context.Context, program string) error {
	proc, err := b.start(ctx, sandbox.Spec{Program: program}, true)
	if err != nil {
		return err
	}
	return proc.Stream().Close()
}

// Start implements sandbox.Backend.
func (b *Backend) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	proc, err := b.start(ctx, s, false)
	if err != nil {
		return nil, fmt.Errorf("cannot start a sandbox: %w", err)
	}
	return proc, nil
}

func (b *Backend) start(ctx context.Context, s sandbox.Spec, probe bool) (sandbox.Process, error) {
	program, err := filepath.EvalSymlinks(s.Program)
	if err != nil {
		return nil, err
	}
	how, port := tether.Options{Probe: probe}, uint16(0)
	if s.Grant.Exec && s.Grant.Egress {
		if port, how.Ports, err = reserve(); err != nil {
			return nil, fmt.Errorf("cannot open a port for its proxy: %w", err)
		}
	}
	profile, err := ProfileFor(spelling.OnDisk(program), s.Grant, port)
	if err != nil {
		for _, file := range how.Ports {
			file.Close()
		}
		return nil, err
	}
	if how.Walls = profile.Command(); b.program != "" {
		how.Walls = slices.Replace(how.Walls, 0, 1, b.program)
	}
	return tether.Start(ctx, s, how)
}

// reserve takes one port on both loopback addresses, since a profile cannot tell
// them apart. While the launcher holds it, no server of the user's can come to have it.
func reserve() (port uint16, held []*os.File, err error) {
	take := func(network, address string) error {
		listener, err := net.Listen(network, address)
		if err != nil {
			return err
		}
		defer listener.Close()
		file, err := listener.(*net.TCPListener).File()
		if err == nil {
			port, held = listener.Addr().(*net.TCPAddr).AddrPort().Port(), append(held, file)
		}
		return err
	}
	for range 16 {
		if err = take("tcp4", "127.0.0.1:0"); err != nil {
			return 0, nil, err
		}
		// Any other failure is that of a machine with no IPv6.
		if err = take("tcp6", "[::1]:"+strconv.Itoa(int(port))); !errors.Is(err, syscall.EADDRINUSE) {
			return port, held, nil
		}
		held[0].Close()
		held = nil
	}
	return 0, nil, err
}

func gaps() []string {
	return []string{
		"There is no private localhost, so commands cannot use TCP or UDP but to reach Bulkhead's proxy: servers, tests that listen on a port, --allow-port, the browser and the debugger do not work.",
		"Commands work on your real repository: they can change or damage its history and index, and read any token in its config. They cannot change its config or hooks, or rebase.",
		"Workers can see whether a file exists anywhere, and its size and times. Commands can list your processes by name, and share their named semaphores.",
		"There is no private /tmp, so programs that insist on it fail. So do those that ask macOS to check a certificate, as the go command does.",
		"Processes, memory and temp space have no limits, and a command that kills its sandbox's first process can outlive the session, inside its walls.",
	}
}
