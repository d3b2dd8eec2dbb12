package search

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/internal/folder"
	"bulkhead/workers/internal/scope"
)

const (
	maxDepth = 128
	// maxFolder is the most entries of a folder that are held for sorting.
	maxFolder = 500_000
)

// found is a file or link that no rule excludes.
type found struct {
	dir     *folder.Folder
	name    string
	regular bool
	// prefix is the folder as the model is shown it, and below is the folder
	// relative to where the walk began. Each is empty or ends in a slash.
	prefix, below string
}

// walker visits a tree depth first, in the byte order of names.
type walker struct {
	granted scope.Scope
	// depth is how many levels of folders are wanted below the first, or negative for all.
	depth int
	visit func(found)
	// leave gets each folder after the last of its files, and must close it.
	leave func(*folder.Folder)

	top     string
	bars    func(path string) error
	whose   func(path string) string
	skipped tally
}

// level is a folder's place in the walk.
type level struct {
	path, prefix, below string
	ignores
}

func (w *walker) walk(ctx context.Context, place *scope.Place) error {
	dir, err := folder.Of(place.Dir, place.HiddenIDs)
	if err != nil {
		return place.Fail(err)
	}
	top := level{path: place.Path, prefix: strings.TrimSuffix(filepath.ToSlash(place.Path), "/") + "/"}
	if rel, ok := scope.Within(w.granted.Workspace, place.Path); ok {
		top.prefix = ""
		if rel != "." {
			top.prefix, top.ignores = filepath.ToSlash(rel)+"/", w.inherited(rel)
		}
	}
	w.top, w.bars, w.whose = top.prefix, w.granted.Bars(), w.granted.Whose("read")
	w.descend(ctx, dir, top)
	return nil
}

func (w *walker) descend(ctx context.Context, dir *folder.Folder, at level) {
	defer w.leave(dir)
	entries, err := sortedEntries(ctx, dir)
	if err != nil {
		w.skipped.addError(at.prefix+".", err)
		return
	}
	at.ignores = w.load(at, func(name string) bool {
		_, ok := slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
		return ok
	})
	hidesHere := slices.ContainsFunc(w.granted.Hidden, func(hidden string) bool {
		return strings.EqualFold(filepath.Dir(hidden), at.path)
	})
	var names []string
	if !at.empty() {
		names = strings.Split(at.prefix, "/")
	}
	for _, entry := range entries {
		name, kind := entry.Name(), entry.Type()
		if names != nil {
			names[len(names)-1] = name
		}
		switch {
		case ctx.Err() != nil:
			return
		case strings.EqualFold(name, ".git"),
			hidesHere && w.granted.Hides(filepath.Join(at.path, name)),
			names != nil && at.excludes(names, kind.IsDir()):
		case w.granted.Barred != nil && w.bars(filepath.Join(at.path, name)) != nil:
			w.skipped.addError(at.prefix+name, errors.New("a read rule"+w.whose(filepath.Join(at.path, name))+" covers it"))
		case kind.IsDir():
			w.enter(ctx, dir, name, at)
		case kind.IsRegular() || kind&fs.ModeSymlink != 0:
			w.visit(found{dir, name, kind.IsRegular(), at.prefix, at.below})
		}
	}
}

func (w *walker) enter(ctx context.Context, parent *folder.Folder, name string, at level) {
	depth := strings.Count(at.below, "/")
	if depth == w.depth {
		return
	}
	at.path, at.prefix = filepath.Join(at.path, name), at.prefix+name+"/"
	at.below = at.prefix[len(w.top):]
	if depth == maxDepth {
		w.skipped.addError(at.prefix, fmt.Errorf("more than %d folders deep", maxDepth))
		return
	}
	dir, err := parent.Enter(name)
	if err != nil {
		w.skipped.addError(at.prefix, err)
		return
	}
	w.descend(ctx, dir, at)
}

func sortedEntries(ctx context.Context, dir *folder.Folder) ([]fs.DirEntry, error) {
	var entries []fs.DirEntry
	for ctx.Err() == nil {
		more, err := dir.ReadDir(4096)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if entries == nil {
			entries = more
		} else if entries = append(entries, more...); len(entries) > maxFolder {
			return nil, fmt.Errorf("more than %d entries", maxFolder)
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}
