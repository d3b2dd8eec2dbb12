package search

import (
	"context"
	"strings"

	"bulkhead/workers/internal/folder"
	"bulkhead/workers/internal/scope"
)

// Inventory gives visit each regular file below a folder that grep would read, named as the model is shown it.
// The note says what could not be read.
func Inventory(ctx context.Context, granted scope.Scope, root string, visit func(path string, info folder.Info)) (note string, _ error) {
	place, err := find(granted, root)
	if err != nil {
		return "", err
	}
	defer place.Close()
	if !place.Info.IsDir() {
		return "", place.Fail(scope.ErrNotFolder)
	}
	w := &walker{granted: granted, depth: -1, leave: func(dir *folder.Folder) { dir.Close() }}
	w.visit = func(f found) {
		if info, err := f.dir.Lstat(f.name); err == nil && info.Mode.IsRegular() {
			visit(f.prefix+f.name, info)
		}
	}
	if err := w.walk(ctx, place); err != nil {
		return "", err
	}
	return strings.TrimSuffix(strings.TrimPrefix(w.skipped.note("left out"), "["), "]\n"), ctx.Err()
}
