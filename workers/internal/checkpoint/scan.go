package checkpoint

import (
	"context"
	"io"
	"io/fs"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"bulkhead/workers/internal/folder"
	"bulkhead/workers/internal/ignore"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
)

const (
	maxDepth   = 256
	ignoreName = ".gitignore"
)

// scanner saves the workspace as a tree, which shares with an earlier one all that has not changed.
type scanner struct {
	*store
	// closing is set at a turn's end. The earlier tree is then the turn's first, and
	// its ignore rules hold, so that a change to them neither hides nor exposes a file.
	closing bool
	// spare has a token for each further goroutine at work.
	spare chan struct{}
}

// level is a folder's place in the scan.
type level struct {
	path  relPath
	names []string
	rules *ignore.Rules
	repo  *repo
	// ignored is set inside an ignored folder.
	ignored bool
}

func (s *store) scan(ctx context.Context, earlier blob, closing bool) (blob, error) {
	top, err := folder.Of(s.root, s.hiddenIDs)
	if err != nil {
		return blob{}, err
	}
	sc := &scanner{s, closing, make(chan struct{}, min(runtime.NumCPU(), 8))}
	tree, err := sc.folder(ctx, top, level{repo: enclosingRepo(s.workspace)}, entry{Kind: dir, Blob: earlier})
	if err == nil {
		s.Tree = tree
	}
	return tree, err
}

// folder saves a folder, and closes it. One that cannot be listed gets no blob.
func (s *scanner) folder(ctx context.Context, in *folder.Folder, at level, earlier entry) (blob, error) {
	defer in.Close()
	names, err := in.Readdirnames(-1)
	if err != nil || ctx.Err() != nil {
		return blob{}, ctx.Err()
	}
	slices.Sort(names)
	s.visited.Add(int64(len(names)))
	known, err := s.listing(earlier)
	if err != nil && s.closing {
		return blob{}, err
	}
	intact := err == nil && earlier.Blob.Pack != 0 && (earlier.Kind == dir || earlier.Kind == watchedDir) && !slices.Contains(s.Retired, earlier.Blob.Pack)
	s.loadRules(in, &at, names, known)

	at.names = append(slices.Clip(at.names), "")
	entries := make(listing, len(names))
	var others errgroup.Group
	for i, name := range names {
		at.names[len(at.names)-1] = name
		was := known.find(name)
		var ignored bool
		if entries[i], ignored, err = s.entry(in, at, was); err != nil || ctx.Err() != nil {
			break
		}
		if k := entries[i].Kind; k != dir && k != watchedDir || len(at.names) > maxDepth {
			continue
		}
		sub, failure := in.Enter(name)
		if failure != nil {
			continue
		}
		below := level{at.path.join(name), slices.Clone(at.names), at.rules, at.repo, ignored}
		descend := func() (err error) {
			entries[i].Blob, err = s.folder(ctx, sub, below, was)
			return err
		}
		select {
		case s.spare <- struct{}{}:
			others.Go(func() error { defer func() { <-s.spare }(); return descend() })
		default:
			err = descend()
		}
		if err != nil {
			break
		}
	}
	for _, err := range []error{others.Wait(), err, ctx.Err()} {
		if err != nil {
			return blob{}, err
		}
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.Kind == absent })
	if intact && slices.Equal(entries, known) {
		return earlier.Blob, nil
	}
	return s.put(entries.encode(), blob{})
}

// entry saves the last of at.names, but not what is in it.
func (s *scanner) entry(in *folder.Folder, at level, was entry) (e entry, ignored bool, err error) {
	name := at.names[len(at.names)-1]
	as := func(k kind) (entry, bool, error) { return entry{name: name, Kind: k}, false, nil }
	switch {
	case name == tempName:
		return as(absent)
	case len(s.hidden) > 0 && s.hides(at.path.join(name)):
		return as(hidden)
	case scope.IsGit(name):
		return as(repository)
	case s.closing && was.Kind >= skipped:
		return as(was.Kind)
	}
	info, err := in.Lstat(name)
	switch {
	case err != nil && (was.Kind == absent || isGone(err)):
		return as(absent)
	case err != nil:
		return as(unreadable)
	case info.Mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
		return as(skipped)
	}
	isDir := info.Mode.IsDir()
	if ignored = at.ignored; !ignored {
		ignored, _ = at.rules.Judge(at.names, isDir)
	}
	// The rules are saved even where they ignore themselves, since the turn's end needs them.
	saved := !ignored || name == ignoreName && !at.ignored || s.closing && was.Kind != absent && was.Kind < repository
	if saved = saved || at.repo.tracks(at.path.join(name)); s.closing && (was.Kind == watched || was.Kind == watchedDir) {
		saved, ignored = false, true
	}
	switch {
	case saved && isDir:
		return entry{name: name, Kind: dir, Mode: info.Mode & modeBits}, ignored, nil
	case saved:
		e, err = s.record(in, name, info, was, maxFile)
		return e, false, err
	case isDir && holdsAutorun(at.path.join(name)):
		return entry{name: name, Kind: watchedDir}, true, nil
	case !isDir && autorun(at.path.join(name)) != "":
		return entry{name: name, Kind: watched, Stamp: fullStamp(info)}, true, nil
	}
	return as(skipped)
}

// loadRules adds a folder's own rules to those that it inherits.
func (s *scanner) loadRules(in *folder.Folder, at *level, names []string, known listing) {
	has := func(name string) bool {
		_, found := slices.BinarySearch(names, name)
		return found && !s.closing || s.closing && known.find(name).Kind != absent
	}
	add := func(raw []byte) {
		if body, _, err := text.Decode(raw); err == nil {
			at.rules = at.rules.With(body, len(at.names))
		} else {
			at.rules = at.rules.With(string(raw), len(at.names))
		}
	}
	if has(".git") && !at.ignored {
		// Git's rules do not reach into another repository.
		at.repo, at.rules = openRepo(s.workspace, at.path), nil
		add(at.repo.read(at.repo.common, "info/exclude", ignore.MaxFile))
	}
	if !has(ignoreName) {
		return
	}
	if was := known.find(ignoreName); s.closing && was.Kind == file && was.Blob.Size <= ignore.MaxFile {
		raw, _ := s.read(was.Blob) // with no rules, more is saved
		add(raw)
	} else if f, err := in.Open(ignoreName); err == nil {
		defer f.Close()
		if raw, _ := io.ReadAll(io.LimitReader(f, ignore.MaxFile+1)); len(raw) <= ignore.MaxFile && !s.closing {
			add(raw)
		}
	}
}
