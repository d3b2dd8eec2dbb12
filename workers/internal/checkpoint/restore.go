package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"bulkhead/workers/internal/folder"
	"bulkhead/workers/internal/scope"
)

// tempName is a file that is being put back.
const tempName = ".bulkhead-undo.tmp"

var errHolds = errors.New("it holds other files")

// restore makes a plan's moves, and notes in the plan those that fail. Each file is replaced whole or not at all.
func (s *store) restore(ctx context.Context, p *plan) error {
	try := func(c change, create bool, act func(in *os.Root, name string) error) {
		if p.left[c.Path] != "" || ctx.Err() != nil {
			return
		}
		parent, name := c.Path.split()
		if err := inFolder(s.root, parent.names(), create, func(in *os.Root) error { return act(in, name) }); err != nil {
			// A folder may stay for the sake of what is ignored, hidden or the user's.
			p.unfinished = p.unfinished || !errors.Is(err, errHolds) || c.After.Kind != absent
			if failure, ok := errors.AsType[*fs.PathError](err); ok {
				err = failure.Err
			}
			p.left[c.Path] = err.Error()
		}
	}
	for _, c := range slices.Backward(p.moves) {
		if c.removes() {
			try(c, false, func(in *os.Root, name string) error { return remove(in, name, p.seen[c.Path]) })
		}
	}
	for _, c := range p.moves {
		if c.After.Kind == absent || c.After.Kind == dir && c.Before.Kind == dir {
			continue
		}
		try(c, true, func(in *os.Root, name string) error {
			switch {
			case c.After.Kind == dir:
				return in.Mkdir(name, 0o700)
			case c.removes():
				return s.write(ctx, in, name, c.After, folder.Info{})
			}
			return s.write(ctx, in, name, c.After, p.seen[c.Path])
		})
	}
	for _, c := range slices.Backward(p.moves) {
		if c.After.Kind == dir {
			try(c, false, func(in *os.Root, name string) error { return chmod(in, name, c.After.Mode) })
		}
	}
	return ctx.Err()
}

// removes reports whether what is there must go first, since nothing can be renamed over it.
func (c change) removes() bool {
	return c.Before.Kind != absent && (c.After.Kind == absent || (c.Before.Kind == dir) != (c.After.Kind == dir))
}

// inFolder acts in a folder that it reaches through no link. One that is read-only is writable meanwhile.
func inFolder(at *os.Root, names []string, create bool, act func(*os.Root) error) error {
	if len(names) == 0 {
		if info, err := at.Stat("."); err == nil && info.Mode()&0o200 == 0 && at.Chmod(".", info.Mode()|0o200) == nil {
			defer func() { _ = at.Chmod(".", info.Mode()) }() // it has just worked
		}
		return act(at)
	}
	info, err := at.Lstat(names[0])
	if isGone(err) && create {
		if err = at.Mkdir(names[0], 0o755); err == nil {
			info, err = at.Lstat(names[0])
		}
	}
	if err != nil {
		return err
	}
	next, err := scope.Enter(at, names[0], info)
	if err != nil {
		return err
	}
	defer next.Close()
	return inFolder(next, names[1:], create, act)
}

// unchanged checks, at the last moment, that a name is as it was when it was saved.
func unchanged(in *os.Root, name string, seen folder.Info) error {
	info, err := in.Lstat(name)
	if isGone(err) || err == nil && (info.IsDir() && seen.Mode.IsDir() || info.Size() == seen.Size && info.ModTime().UnixNano() == seen.Modified) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.New("it changed while it was being put back")
}

func remove(in *os.Root, name string, seen folder.Info) error {
	if err := unchanged(in, name, seen); err != nil {
		return err
	}
	if seen.Mode.IsDir() {
		_ = in.Remove(name + "/" + tempName) // there is one only after a kill
	}
	err := folder.Remove(in, name)
	if errors.Is(err, fs.ErrExist) {
		return errHolds
	} else if isGone(err) {
		return nil
	}
	return err
}

func (s *store) write(ctx context.Context, in *os.Root, name string, e entry, seen folder.Info) (err error) {
	_ = folder.Remove(in, tempName) // there is one only after a kill
	defer func() {
		if err != nil {
			_ = folder.Remove(in, tempName)
		}
	}()
	if e.Kind == link {
		var target []byte
		if target, err = s.read(e.Blob); err == nil {
			err = in.Symlink(string(target), tempName)
		}
	} else {
		var f *os.File
		if f, err = in.OpenFile(tempName, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
			err = errors.Join(s.copyTo(ctx, f, e.Blob), f.Chmod(e.Mode), f.Close())
		}
	}
	if err == nil {
		err = unchanged(in, name, seen)
	}
	if err == nil {
		err = folder.Rename(in, tempName, name)
	}
	return err
}

func chmod(in *os.Root, name string, mode fs.FileMode) error {
	if info, err := in.Lstat(name); err != nil {
		return err
	} else if info.Mode()&fs.ModeSymlink != 0 {
		return errors.New("it has become a link")
	}
	return in.Chmod(name, mode)
}

// captureLocked is capture for a file whose mode forbids its owner to read it.
func (s *store) captureLocked(path relPath, locked entry) (e entry, info folder.Info, err error) {
	parent, name := path.split()
	e = locked
	_ = inFolder(s.root, parent.names(), false, func(in *os.Root) error { // failing, it stays unreadable
		if locked.Stamp == 0 || chmod(in, name, locked.Mode|0o400) != nil {
			return nil
		}
		e, info, err = s.capture(path, entry{}, noLimit)
		e.Mode, e.Stamp = locked.Mode, 0
		return chmod(in, name, locked.Mode)
	})
	return e, info, err
}
