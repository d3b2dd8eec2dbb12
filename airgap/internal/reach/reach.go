// Package reach logs in to a host with the system's ssh, puts the worker there
// if it is missing, and starts it. It trusts the user's ssh and its config.
// All that the host says is bounded, and is at most shown as text or used to
// choose between two programs.
package reach

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bulkhead/workers/sdk/wire"
)

// Host is a host to reach. Keep one for all the connections of a session.
type Host struct {
	// Name is [USER@]HOST. SSHConfig, if set, replaces the user's config file.
	Name, SSHConfig string
	// Environ is ssh's environment. None of it is sent.
	Environ []string
	// Worker is this machine's bulkhead-worker.
	Worker string
	// Writable lists the places that ssh may not come from.
	Writable []string
	// Progress, if set, hears how much of the worker has been sent.
	Progress func(sent, total int64)

	// These replace loginPatience and this program's version in tests.
	patience time.Duration
	version  string

	tried    atomic.Bool
	hashing  sync.Once
	programs func() map[string]program
}

// Connect logs in, installs the worker if it is missing, and runs
// `WORKER --attach ROOT RUN args...` there. ctx bounds only the connecting.
// Any error but ctx's is a *Failure.
func (h *Host) Connect(ctx context.Context, args ...string) (*Conn, error) {
	// The programs are hashed while ssh logs in.
	h.hashing.Do(func() {
		h.programs = sync.OnceValue(func() map[string]program { return findPrograms(h.Worker) })
		go h.programs()
	})
	t := &talk{host: h, script: func() string { return startScript(cmp.Or(h.version, wire.Build()), h.programs(), args) }}
	return t.hold(ctx, false)
}

// Removed is a folder that Clean removed, and the names that were in it.
type Removed struct {
	Path string
	Held []string
}

// Clean ends the host's keepers and removes every folder that Connect may have
// made. ssh may prompt on the caller's terminal.
func (h *Host) Clean(ctx context.Context) ([]Removed, error) {
	t := &talk{host: h, script: func() string { return placesScript + cleanScript }}
	conn, err := t.hold(ctx, true)
	if err != nil {
		return t.removed, err
	}
	return t.removed, conn.Close()
}

// Command returns an ssh that runs command with the user's login shell in dir,
// which is absolute or starts with ~.
func (h *Host) Command(ctx context.Context, dir, command string, terminal bool) (*exec.Cmd, error) {
	if strings.ContainsRune(dir+command, 0) {
		return nil, &Failure{text: "a command cannot hold a NUL character"}
	}
	folder := quote(dir)
	if below, ok := strings.CutPrefix(dir, "~"); ok {
		folder = `"$HOME"` + quote(below)
	}
	script := fmt.Sprintf(`cd %s && exec "${SHELL:-/bin/sh}" -c %s`, folder, quote(command))
	command = `exec /bin/sh -c 'eval "$(printf "$1")"' sh '` + encode(script) + `'`
	ssh, err := h.client(ctx, command, true)
	if err != nil {
		return nil, err
	}
	// The user reads this output, and ssh would end it with "Connection closed".
	ssh.options = append([]string{"-o", "LogLevel=ERROR"}, ssh.options...)
	tty := "-T"
	if terminal {
		tty = "-tt"
	}
	return ssh.command(ctx, tty, "--", h.Name, command), nil
}
