package verify

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"bulkhead/sandbox"
	"bulkhead/sandbox/namespaces"
	"bulkhead/sandbox/off"
	"bulkhead/sandbox/sandboxtest/subject"
)

// wall is one way to weaken a real backend.
type wall struct {
	// grant changes each grant before the backend has it. dir is the checks' folder.
	grant func(g *sandbox.Grant, dir string)
	// acts picks those that a process outside the sandbox does for the worker: the walls that no grant can take away.
	acts func(subject.Act) bool
	// quick is the first of the quick checks to notice, if one does, and stays a check that must still hold.
	quick, stays string
}

func mounts(change func(m *sandbox.Mount)) func(*sandbox.Grant, string) {
	return func(g *sandbox.Grant, _ string) {
		for i := range g.Mounts {
			change(&g.Mounts[i])
		}
		g.Mounts = slices.DeleteFunc(g.Mounts, func(m sandbox.Mount) bool { return m.Path == "" })
	}
}

func verbs(names ...string) func(subject.Act) bool {
	return func(a subject.Act) bool { return slices.Contains(names, a.Verb) }
}

func walls() map[string]wall {
	const files, network = "shell cannot read the home folder", "a command cannot reach the host's TCP"
	return map[string]wall{
		"what is not granted": {quick: "agent cannot read the workspace", stays: network, grant: func(g *sandbox.Grant, dir string) {
			g.Mounts = slices.Insert(g.Mounts, 0, sandbox.Mount{Path: dir, Access: sandbox.ReadWrite})
		}},
		"what is read-only": {quick: "read cannot write", stays: files, grant: mounts(func(m *sandbox.Mount) {
			if m.Access == sandbox.ReadOnly && m.Purpose != sandbox.ForSystem && m.Purpose != sandbox.ForToolchain {
				m.Access = sandbox.ReadWrite
			}
		})},
		"what is hidden or held in place": {quick: "shell cannot add to .git", stays: files, grant: mounts(func(m *sandbox.Mount) {
			if m.Access == sandbox.Hidden || slices.Contains([]sandbox.Purpose{sandbox.ForGit, sandbox.ForOwn, sandbox.ForPin}, m.Purpose) {
				m.Path = ""
			}
		})},
		"programs and tracing": {quick: "agent cannot start a program", stays: files, grant: func(g *sandbox.Grant, _ string) {
			g.Trace = g.Exec
			g.Exec = true
		}},
		"a worker's memory": {stays: files, grant: func(g *sandbox.Grant, _ string) {
			if g.Exec {
				g.Env = append(slices.Clone(g.Env), dumpable+"=1")
			}
		}},
		"links in mounts": {stays: files, grant: mounts(func(m *sandbox.Mount) {
			if strings.Contains(m.Path+m.Source, "/link") || strings.HasSuffix(m.Path, "/work/unmade") {
				m.Path = "" // it starts, where it should refuse
			}
		})},
		"links and renames": {quick: "shell cannot hard-link a read-only file", stays: files, acts: verbs("link", "rename")},
		"the network":       {quick: "agent cannot reach the host's TCP", stays: files, acts: verbs("listen", "dial", "dial from a command", "send from a pair")},
		"other processes":   {quick: "shell cannot read another process's environment", stays: files, acts: verbs("environment", "command line", "signal")},
		"system calls":      {stays: files, acts: verbs("call", "attach to a child")},
		"a sandbox's end":   {quick: "Kill ends a detached command", stays: files, acts: verbs("detach")},
	}
}

// weakened claims all that its backend does.
type weakened struct {
	sandbox.Backend
	wall

	mu  sync.Mutex
	dir string
	// twin is the process outside. It lasts as long as the checks do.
	twin    sandbox.Process
	answers *json.Decoder
}

func (w *weakened) Probe(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	w.dir = filepath.Dir(q.Workspace)
	return w.Backend.Probe(ctx, q)
}

func (w *weakened) Start(ctx context.Context, s sandbox.Spec) (_ sandbox.Process, err error) {
	if w.grant != nil {
		s.Grant.Mounts = slices.Clone(s.Grant.Mounts)
		w.grant(&s.Grant, w.dir)
	}
	if w.acts == nil {
		return w.Backend.Start(ctx, s)
	}
	if w.twin == nil {
		twin, err := off.Backend{}.Start(ctx, sandbox.Spec{Program: s.Program, Args: []string{subject.Role}})
		if err != nil {
			return nil, err
		}
		w.twin, w.answers = twin, json.NewDecoder(twin.Stream())
		context.AfterFunc(ctx, twin.Kill)
	}
	real, err := w.Backend.Start(ctx, s)
	if err != nil {
		return nil, err
	}
	ours, theirs := net.Pipe()
	go w.relay(ours, real.Stream())
	return relayed{real, theirs}, nil
}

func (w *weakened) relay(checks, worker io.ReadWriteCloser) {
	defer checks.Close()
	defer worker.Close()
	for asked, inside := json.NewDecoder(checks), json.NewDecoder(worker); ; {
		var act subject.Act
		var outcome subject.Outcome
		if asked.Decode(&act) != nil {
			return
		}
		to, from := worker, inside
		if w.mu.Lock(); w.acts(act) {
			to, from = w.twin.Stream(), w.answers
		}
		answered := json.NewEncoder(to).Encode(act) == nil && from.Decode(&outcome) == nil
		if w.mu.Unlock(); !answered || json.NewEncoder(checks).Encode(outcome) != nil {
			return
		}
	}
}

type relayed struct {
	sandbox.Process
	stream net.Conn
}

func (r relayed) Stream() io.ReadWriteCloser { return r.stream }

func TestEachCheckNoticesItsOwnWallGone(t *testing.T) {
	t.Parallel()
	whole := run(t, &namespaces.Backend{}, Full)
	unnoticed := slices.DeleteFunc(names(whole.With(sandbox.Held)), func(name string) bool { return !strings.Contains(name, "cannot") && !strings.Contains(name, " ends ") })
	if !whole.OK() || len(unnoticed) < 80 {
		t.Fatalf("%+v", whole)
	}
	notice := func(report Report) {
		missing := names(report.With(sandbox.Missing))
		unnoticed = slices.DeleteFunc(unnoticed, func(name string) bool { return slices.Contains(missing, name) })
	}
	for name, wall := range walls() {
		report := run(t, &weakened{Backend: &namespaces.Backend{}, wall: wall}, Full)
		if notice(report); report.OK() || !slices.Contains(names(report.With(sandbox.Held)), wall.stays) {
			t.Errorf("with no wall around %s: %+v", name, report)
		}
	}
	if len(unnoticed) > 0 {
		t.Errorf("no removal was noticed by:\n%s", strings.Join(unnoticed, "\n"))
	}
}
