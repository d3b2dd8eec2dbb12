package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const maxEntries = 1000

// ListDir is the tool that lists one folder.
func ListDir() sdk.Tool { return sdk.NewTool("list_dir", listDir) }

func listDir(ctx context.Context, call sdk.Call, args catalog.ListDirArgs) (wire.Result, error) {
	granted := scope.Scope(call.Scope)
	place, err := granted.ForRead(args.Path)
	if err != nil {
		return wire.Result{}, err
	}
	defer place.Close()
	names, total, err := firstNames(ctx, granted, place)
	if err != nil {
		return wire.Result{}, place.Fail(err)
	}
	if total == 0 {
		return wire.Result{Text: "[The folder is empty.]"}, nil
	}
	var out strings.Builder
	limit := room("list_dir")
	for _, name := range names {
		line := describe(place.Dir, name) + "\n"
		if out.Len()+len(line) > limit {
			break
		}
		out.WriteString(line)
		total--
	}
	if total > 0 {
		fmt.Fprintf(&out, "[%d more left out. Use glob to pick some.]\n", total)
	}
	return wire.Result{Text: out.String()}, nil
}

// firstNames returns the names that sort first, in bounded memory, and counts all that are not hidden.
func firstNames(ctx context.Context, granted scope.Scope, place *scope.Place) (names []string, total int, err error) {
	if place.Info == nil {
		return nil, 0, fs.ErrNotExist
	}
	if !place.Info.IsDir() {
		return nil, 0, fmt.Errorf("it is a %s, not a folder", scope.Kind(place.Info.Mode()))
	}
	folder, err := place.Dir.Open(".")
	if err != nil {
		return nil, 0, err
	}
	defer folder.Close()
	for ctx.Err() == nil {
		batch, err := folder.Readdirnames(4 * maxEntries)
		if errors.Is(err, io.EOF) {
			return names, total, nil
		}
		if err != nil {
			return nil, 0, err
		}
		batch = slices.DeleteFunc(batch, func(name string) bool { return granted.Hides(filepath.Join(place.Path, name)) })
		total += len(batch)
		names = append(names, batch...)
		slices.Sort(names)
		names = names[:min(len(names), maxEntries)]
	}
	return nil, 0, ctx.Err()
}

// describe never follows a link, whose target may be outside the scope.
func describe(dir *os.Root, name string) string {
	shown := scope.Quote(name)
	info, err := dir.Lstat(name)
	switch {
	case err != nil:
		return shown
	case info.IsDir():
		return shown + "/"
	case info.Mode().IsRegular():
		return shown + " (" + size(info.Size()) + ")"
	}
	if target, err := dir.Readlink(name); err == nil {
		return shown + " -> " + scope.Quote(target)
	}
	return shown + " (" + scope.Kind(info.Mode()) + ")"
}
