package search

import (
	"context"
	"io"

	"bulkhead/workers/internal/folder"
	"bulkhead/workers/internal/scope"
)

// Visited is a regular file that grep would search. It can be opened only while it is being visited.
type Visited struct{ found }

// Path is relative to the workspace, or absolute outside it.
func (v Visited) Path() string { return v.prefix + v.name }

// Name is the last part of its path.
func (v Visited) Name() string { return v.name }

// Stamp tells whether it has changed.
func (v Visited) Stamp() (folder.Info, error) { return v.dir.Lstat(v.name) }

// Open refuses a file that is hidden under another name.
func (v Visited) Open() (io.ReadCloser, error) { return v.dir.Open(v.name) }

// EachFile visits the files under a folder as grep does, and returns grep's note on what it passed over.
func EachFile(ctx context.Context, granted scope.Scope, place *scope.Place, visit func(Visited)) (note string, err error) {
	w := &walker{granted: granted, depth: -1, leave: func(dir *folder.Folder) { dir.Close() }}
	w.visit = func(f found) {
		if f.regular {
			visit(Visited{f})
		}
	}
	err = w.walk(ctx, place)
	return w.skipped.note("Could not read"), err
}
