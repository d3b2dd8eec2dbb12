package keeper

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/local"
	"bulkhead/sandbox/verify"
)

// machine chooses this host's backend for a laptop that knows none of its paths.
type machine struct {
	place
	program string
	tell    func(sandbox.RemoteNews)

	mu      sync.Mutex
	noted   []string
	scratch scratch
}

// choose completes a query that names no program. One that does is in this host's terms already.
func (m *machine) choose(ctx context.Context, choice launcher.Choice) (_ sandbox.Backend, facts sandbox.Facts, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	q := choice.Query
	if q.Program == "" {
		if q, err = m.complete(q, os.Environ()); err != nil {
			return nil, facts, err
		}
	}
	defer mapping.allow(choice.Mode)()
	if q.TryAll {
		defer mapping.allow("auto")()
	}
	chosen, facts, err := local.Choose(ctx, choice.Mode, q)
	if err == nil {
		verify.IfAsked(ctx, chosen, &facts, q)
		err = m.scratch.hold(facts.Scratch)
	}
	return backend{chosen, m.program}, facts, err
}

func (m *machine) leave() { m.scratch.release() }

func (m *machine) complete(q sandbox.Query, login []string) (sandbox.Query, error) {
	home := sandbox.Getenv(login, "HOME")
	if !filepath.IsAbs(home) {
		if me, err := user.Current(); err == nil {
			home = me.HomeDir
		}
	}
	q.Workspace = expand(q.Workspace, home, home)
	real, err := filepath.EvalSymlinks(q.Workspace)
	if errors.Is(err, fs.ErrNotExist) {
		return q, fmt.Errorf("there is no folder %q on the host\nMake it there first, or name another. A relative folder starts at the remote home.", q.Workspace)
	} else if err != nil {
		return q, fmt.Errorf("cannot use the folder %q on the host: %w", q.Workspace, err)
	}
	q.Documents = m.present("documents", q.Documents, home, q.Workspace)
	q.AllowRead = m.present("--allow-read", q.AllowRead, home, q.Workspace)
	q.AllowWrite = m.present("--allow-write", q.AllowWrite, home, q.Workspace)

	lent := q.Environ
	q.Environ = append(slices.DeleteFunc(slices.Clone(login), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(lent, func(other string) bool { return strings.HasPrefix(other, name+"=") })
	}), lent...)

	project := sha256.Sum256([]byte(real))
	q.Program, q.CacheDir = m.program, filepath.Join(m.root, "cache")
	q.DataDir = filepath.Join(m.root, "projects", hex.EncodeToString(project[:16]), "data")
	q.Own = []string{m.root, m.run, m.program}
	for _, own := range [][2]string{{"XDG_CONFIG_HOME", ".config"}, {"XDG_STATE_HOME", ".local/state"}, {"XDG_CACHE_HOME", ".cache"}} {
		// An interactive login may set a variable that this one lacks, or the reverse.
		for _, base := range []string{sandbox.Getenv(login, own[0]), filepath.Join(home, own[1])} {
			dir := filepath.Join(base, "bulkhead")
			if _, err := os.Lstat(dir); err == nil && filepath.IsAbs(dir) && !slices.Contains(q.Own, dir) {
				q.Own = append(q.Own, dir)
			}
		}
	}
	return q, nil
}

// present expands the paths that the user typed, less those that this host lacks.
func (m *machine) present(flag string, typed []string, home, workspace string) (paths []string) {
	for _, path := range typed {
		path = expand(path, home, workspace)
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			paths = append(paths, path)
		} else if note := fmt.Sprintf("the %s path %q is not on the host, and is left out", flag, path); !slices.Contains(m.noted, note) {
			m.noted = append(m.noted, note)
			m.tell(sandbox.RemoteNews{State: sandbox.Note, Text: note})
		}
	}
	return paths
}

func expand(path, home, base string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	} else if !filepath.IsAbs(path) {
		return filepath.Join(base, path)
	}
	return path
}

// backend runs the keeper's own program for a start that names none.
type backend struct {
	sandbox.Backend
	program string
}

func (b backend) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	if s.Program == "" {
		s.Program = b.program
	}
	defer mapping.allow(b.Name())()
	return b.Backend.Start(ctx, s)
}

// mapping makes the keeper dumpable while it may be making a user namespace itself.
// The kernel lets only root write the id maps of an undumpable process's child.
var mapping dumpable

type dumpable struct {
	mu    sync.Mutex
	users int
}

func (d *dumpable) allow(mode string) (done func()) {
	if os.Geteuid() == 0 || !slices.Contains([]string{"auto", "on", "namespaces"}, mode) {
		return func() {}
	}
	d.add(1)
	return func() { d.add(-1) }
}

func (d *dumpable) add(n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.users += n
	_ = setDumpable(d.users > 0) // it worked at the start
}
