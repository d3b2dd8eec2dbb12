package search

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/folder"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	maxGlob = 1024
	// maxChoices bounds the patterns that a glob's braces stand for, each of which is tried.
	maxChoices = 1024
)

// Glob is the tool that finds files by name.
func Glob() sdk.Tool { return sdk.NewTool("glob", glob) }

func glob(ctx context.Context, call sdk.Call, args catalog.GlobArgs) (wire.Result, error) {
	if err := checkGlob(args.Pattern); err != nil {
		return wire.Result{}, err
	}
	// The folders that the pattern spells out are a path like any other, judged by the scope.
	start, pattern := doublestar.SplitPattern(args.Pattern)
	if args.Path != "" && !filepath.IsAbs(start) {
		start = args.Path + "/" + start
	}
	granted := scope.Scope(call.Scope)
	place, err := find(granted, start)
	if err != nil {
		return wire.Result{}, err
	}
	defer place.Close()
	if !place.Info.IsDir() {
		return wire.Result{}, place.Fail(scope.ErrNotFolder)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, errTimeLimit)
	defer cancel()

	var out strings.Builder
	limit, left := room("glob"), 0
	w := &walker{granted: granted, depth: strings.Count(pattern, "/"), leave: func(dir *folder.Folder) { dir.Close() }}
	if strings.Contains(pattern, "**") {
		w.depth = -1
	}
	w.visit = func(f found) {
		if !matches(pattern, f.below+f.name) {
			return
		}
		if line := scope.Quote(f.prefix+f.name) + "\n"; left == 0 && out.Len()+len(line) <= limit {
			out.WriteString(line)
		} else {
			left++
		}
	}
	if err := w.walk(ctx, place); err != nil {
		return wire.Result{}, err
	}
	if left > 0 {
		fmt.Fprintf(&out, "[%d more left out. Narrow the pattern or the path.]\n", left)
	} else if out.Len() == 0 {
		out.WriteString("No files match. * stays within one folder and **/ goes to any depth; folders and ignored files are not listed.\n")
	}
	stopped, err := ended(ctx)
	return wire.Result{Text: out.String() + w.skipped.note("Could not read") + stopped}, err
}

// matches takes an accent for the same whether or not it is composed with its letter.
func matches(pattern, path string) bool {
	return doublestar.MatchUnvalidated(norm.NFC.String(pattern), norm.NFC.String(path))
}

func checkGlob(pattern string) error {
	switch {
	case pattern == "":
		return errors.New("the glob is empty\nGive one such as **/*.go.")
	case len(pattern) > maxGlob:
		return fmt.Errorf("the glob is longer than %d bytes", maxGlob)
	case !doublestar.ValidatePattern(pattern):
		return fmt.Errorf("%q is not a glob\nClose each [ and {, or put \\ before it to match it as text.", pattern)
	}
	choices := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		if choices *= 1 + strings.Count(group, ","); choices > maxChoices {
			return fmt.Errorf("the glob's braces make more than %d patterns", maxChoices)
		}
	}
	return nil
}

// fileFilter reads grep's glob. Without a slash it is for a file's name. With
// one it is for its path, from where the search starts or from the workspace.
func fileFilter(pattern string) (func(found) bool, error) {
	if pattern == "" {
		return func(found) bool { return true }, nil
	}
	pattern, negated := strings.CutPrefix(pattern, "!")
	if err := checkGlob(pattern); err != nil {
		return nil, err
	}
	if !strings.Contains(pattern, "/") {
		return func(f found) bool { return matches(pattern, f.name) != negated }, nil
	}
	pattern = strings.TrimPrefix(pattern, "./")
	return func(f found) bool {
		return negated != (matches(pattern, f.below+f.name) ||
			f.prefix != f.below && matches(pattern, f.prefix+f.name))
	}, nil
}
