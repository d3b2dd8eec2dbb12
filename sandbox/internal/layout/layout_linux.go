package layout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/mounts"
	"bulkhead/sandbox/internal/plan"
)

// Starter starts a worker in the tree that p.Steps describes, and calls ended
// once that worker is gone, if it started.
type Starter func(s sandbox.Spec, p plan.Plan, ended func()) (sandbox.Process, error)

// Start lays out s and starts it. If that fails with overlays, it is tried again
// with plain private folders in their place.
func Start(ctx context.Context, s sandbox.Spec, overlays bool, start Starter) (sandbox.Process, error) {
	l := &layout{grant: s.Grant, overlays: overlays}
	proc, err := l.start(s, start)
	if err != nil && len(l.locks) > 0 && ctx.Err() == nil {
		proc, err = (&layout{grant: s.Grant}).start(s, start)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start a sandbox: %w", err)
	}
	return proc, nil
}

// layout is one attempt at a tree.
type layout struct {
	grant    sandbox.Grant
	overlays bool

	// mounts are those of the grant that are carried out, and steps says how, one for one.
	mounts []sandbox.Mount
	steps  []plan.Step
	// sources stay open during the start, so that no inode's number is used again.
	sources []int
	locks   []int
	host    []mounts.Mount
}

func (l *layout) start(s sandbox.Spec, start Starter) (proc sandbox.Process, err error) {
	defer func() {
		closeAll(l.sources)
		if err != nil {
			l.unlock()
		}
	}()
	for _, m := range l.grant.Mounts {
		if err := l.add(m); err != nil {
			return nil, fmt.Errorf("%w\nIt has changed since the session began. Start or resume the session again.", err)
		}
	}
	s.Grant.Mounts = l.mounts
	return start(s, plan.Plan{Walls: plan.Namespaces, ABI: plan.LandlockABI(), Steps: l.steps}, l.unlock)
}

// unlock does not leave it to closing: a child that is being started has a copy of each descriptor until its exec.
func (l *layout) unlock() {
	for _, fd := range l.locks {
		_ = unix.Flock(fd, unix.LOCK_UN) // closing then ends it, a moment later
	}
	closeAll(l.locks)
}

func closeAll(fds []int) {
	for _, fd := range fds {
		unix.Close(fd)
	}
}

func (l *layout) add(m sandbox.Mount) error {
	over, behind := l.behind(m.Path)
	pin := m.Purpose == sandbox.ForPin
	step := plan.Step{Path: m.Path, Source: cmp.Or(m.Source, m.Path), Writable: m.Access == sandbox.ReadWrite}
	switch {
	case m.Access == sandbox.Hidden:
		return l.hide(m, behind)
	case pin && over.Upper != "":
		return nil // an overlay renames none of its source's folders
	case pin && len(behind) > 0:
		// It is what shows there already, which need not be the host's own path.
		step.Source, m.Source, m.Purpose = behind[0], over.Source, over.Purpose
		if private(over) {
			if err := makeFolder(step.Source); err != nil {
				return err
			}
		}
	}
	if err := mountPoint(step, over, behind); err != nil {
		return err
	}
	if m.Upper != "" && step.Writable {
		if l.overlay(&step, m.Upper) {
			l.keep(m, step)
			return nil
		}
		step.Source = filepath.Join(m.Upper, "plain")
		if err := makeFolder(step.Source); err != nil {
			return err
		}
	}
	source, err := plan.Open(step.Source)
	if err != nil && m.Purpose == sandbox.ForDownloads {
		return nil
	} else if err != nil {
		return err
	}
	l.sources = append(l.sources, source.FD)
	step.Kind, step.ID, step.IsDir = plan.Bind, source.ID, source.IsDir
	l.keep(m, step)
	return nil
}

func (l *layout) keep(m sandbox.Mount, step plan.Step) {
	l.mounts, l.steps = append(l.mounts, m), append(l.steps, step)
}

// behind returns the mount that path lies in so far, and the host's paths that
// would show there: none in an empty folder, and two in an overlay.
func (l *layout) behind(path string) (sandbox.Mount, []string) {
	for i, step := range slices.Backward(l.steps) {
		if !sandbox.Within(path, step.Path) {
			continue
		}
		var paths []string
		for _, layer := range []string{step.Source, step.Upper} {
			if layer != "" {
				paths = append(paths, layer+strings.TrimPrefix(path, step.Path))
			}
		}
		return l.mounts[i], paths
	}
	return sandbox.Mount{}, nil
}

// private reports whether a mount's folder is Bulkhead's, so that mount points may be made in it.
func private(m sandbox.Mount) bool {
	return m.Source != "" || m.Upper != "" || m.Purpose == sandbox.ForPrivate || m.Purpose == sandbox.ForHome || m.Purpose == sandbox.ForData
}

// mountPoint refuses a mount that would follow a link, or leave a placeholder among the user's files.
func mountPoint(step plan.Step, over sandbox.Mount, behind []string) error {
	for _, path := range behind {
		if path == step.Source {
			continue // it is about to be opened
		}
		point, err := plan.Open(path)
		if err == nil {
			unix.Close(point.FD)
		} else if !private(over) || !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	return nil
}

// hide masks what would show at a path. Where nothing would, a mask would leave
// a placeholder; but one of Bulkhead's own paths could then be made.
func (l *layout) hide(m sandbox.Mount, behind []string) error {
	step := plan.Step{Path: m.Path}
	for _, path := range behind {
		found, err := plan.Open(path)
		if errors.Is(err, unix.ENOENT) && m.Purpose != sandbox.ForOwn {
			continue
		}
		if err != nil {
			return err
		}
		unix.Close(found.FD)
		step.Kind, step.IsDir = plan.Mask, found.IsDir
	}
	if step.Kind == plan.Mask {
		l.keep(m, step)
	}
	return nil
}
