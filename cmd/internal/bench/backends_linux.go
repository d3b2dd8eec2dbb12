package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/cmd/internal/proctree"
	"bulkhead/sandbox/enginetest"
)

// backendNames has the peer first.
func backendNames() []string {
	return []string{"bwrap", "namespaces", "landlock", "containerd", "podman"}
}

func backendRows() (all []row) {
	for _, name := range backendNames() {
		call := row{title: "Warm shell call under " + name, unit: "ms", figure: "shell under " + name, peer: series{"backend shell", "bwrap"}}
		if name == "containerd" {
			call.target = ratio{3, 2}
		}
		all = append(all, call, row{title: "Start to first request under " + name, unit: "ms", figure: "start under " + name, peer: series{"backend start", "bwrap"}})
	}
	return all
}

// backends leaves out an engine that is not installed, and both unless it is root.
func backends(ctx context.Context, b *bench) error {
	for _, name := range backendNames() {
		if _, err := exec.LookPath(name); slices.Contains([]string{"containerd", "podman"}, name) && (err != nil || os.Getuid() != 0) {
			continue
		}
		t, err := underBackend(ctx, b, name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		b.recordTimes("start under "+name, ours, t.start)
		b.recordTimes("shell under "+name, ours, t.calls[1:]...)
		if name == "bwrap" {
			b.recordTimes("backend start", name, t.start)
			b.recordTimes("backend shell", name, t.calls[1:]...)
		}
	}
	return nil
}

func underBackend(ctx context.Context, b *bench, name string) (_ timings, err error) {
	a := b.bulkhead.with("--sandbox", name)
	a.home = filepath.Join(filepath.Dir(a.home), name)
	dir := filepath.Join(filepath.Dir(a.home), name[:1]) // short, for a socket
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return timings{}, err
	}
	settings := ""
	switch name {
	case "containerd":
		var daemon *enginetest.Containerd
		if daemon, err = enginetest.StartContainerd(dir); err != nil {
			return timings{}, err
		}
		defer daemon.Close()
		settings = fmt.Sprintf("containerd_address = %q\n", daemon.Address)
	case "podman":
		if a.environ, err = enginetest.Podman(dir); err != nil {
			return timings{}, err
		}
	}
	if err := write(filepath.Join(a.home, ".config/bulkhead/config.toml"), settings); err != nil {
		return timings{}, err
	}
	defer awaitRemoval()
	var steps []step
	for n := range files {
		steps = append(steps, echo(a, n))
	}
	return a.session(ctx, b.workspace, steps)
}

// awaitRemoval lets an engine finish with a session's containers, which would slow the next.
func awaitRemoval() {
	busy := func(p proctree.Process) bool {
		line := strings.Join(p.Args, " ")
		return strings.Contains(line, "bulkhead-container") || strings.Contains(line, "podman") || strings.Contains(line, "containerd-shim")
	}
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline) && slices.ContainsFunc(proctree.Of(1), busy); {
		time.Sleep(20 * time.Millisecond)
	}
}
