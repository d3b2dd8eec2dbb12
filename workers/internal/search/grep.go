package search

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// Grep is the tool that finds the lines of files that match a pattern.
func Grep() sdk.Tool { return sdk.NewTool("grep", grep) }

func grep(ctx context.Context, call sdk.Call, args catalog.GrepArgs) (wire.Result, error) {
	m, err := compile(args.Pattern)
	if err != nil {
		return wire.Result{}, err
	}
	wanted, err := fileFilter(args.Glob)
	if err != nil {
		return wire.Result{}, err
	}
	granted := scope.Scope(call.Scope)
	place, err := find(granted, args.Path)
	if err != nil {
		return wire.Result{}, err
	}
	defer place.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, errTimeLimit)
	defer cancel()

	r := &report{room: room("grep")}
	w := &walker{granted: granted, depth: -1}
	if place.Info.IsDir() {
		err = grepTree(ctx, w, place, m, wanted, r)
	} else {
		err = grepFile(ctx, place, m, r)
	}
	if err != nil {
		return wire.Result{}, err
	}
	stopped, err := ended(ctx)
	return wire.Result{Text: r.text() + w.skipped.note("Could not read") + stopped}, err
}

func grepFile(ctx context.Context, place *scope.Place, m *matcher, r *report) error {
	file, err := place.Open(os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	out := newScanner(m).scan(ctx, file, place.Shown, r.room)
	if errors.Is(out.err, text.ErrBinary) {
		return place.Fail(out.err)
	}
	r.files++
	r.add(out)
	return nil
}

// report takes outcomes in order, and keeps the matches that fit.
type report struct {
	room  int
	out   strings.Builder
	files int
	// left counts files with matches that did not fit, and failed those not searched to the end.
	left, failed tally
}

func (r *report) full() bool { return r.left.count > 0 }

func (r *report) add(o outcome) {
	if o.err != nil && !errors.Is(o.err, text.ErrBinary) && !r.full() {
		r.failed.addError(o.path, o.err)
	}
	fits := 0
	if !r.full() {
		fits = bytes.LastIndexByte(o.lines[:min(len(o.lines), r.room-r.out.Len())], '\n') + 1
		r.out.Write(o.lines[:fits])
	}
	if fits < len(o.lines) || o.more {
		r.left.add(scope.Quote(o.path))
	}
}

func (r *report) text() string {
	found := r.out.String()
	switch {
	case r.files == 0:
		found = "No matches: there are no files to search. Check path and glob; ignored files are skipped.\n"
	case found == "" && !r.full():
		found = "No matches.\n"
	}
	return found + r.left.note("The output is full; narrow the pattern, path or glob. Matches were left out in") + r.failed.note("Not searched")
}
