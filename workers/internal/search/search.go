// Package search holds grep and glob. They trust the supervisor's Scope, and
// neither the model's patterns nor what is on disk. Below the folder that they
// start from they follow no link, so they cannot be led out of the scope.
package search

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
)

const (
	timeLimit = 30 * time.Second
	// noteRoom is the part of the budget that is kept for the closing notes.
	noteRoom = 4000
	// maxNamed is how many files a note names.
	maxNamed = 8
)

var errTimeLimit = errors.New("the time limit was reached")

// room is how much a tool may print before its closing notes, so that the supervisor cuts nothing.
func room(tool string) int {
	entry, _ := catalog.Lookup(tool)
	return entry.Budget.Bytes - noteRoom
}

// find resolves the path that a search starts from.
func find(granted scope.Scope, path string) (*scope.Place, error) {
	place, err := granted.ForRead(path)
	if err == nil && place.Info == nil {
		place.Close()
		return nil, place.Fail(fs.ErrNotExist)
	}
	return place, err
}

// tally counts files, and remembers the first few.
type tally struct {
	count int
	first []string
}

func (t *tally) add(entry string) {
	if t.count++; len(t.first) < maxNamed {
		t.first = append(t.first, text.Clip(entry, 140))
	}
}

func (t *tally) addError(path string, err error) {
	t.add(fmt.Sprintf("%s (%v)", scope.Quote(path), scope.Cause(err)))
}

// note is empty if nothing was counted.
func (t *tally) note(what string) string {
	if t.count == 0 {
		return ""
	}
	list := strings.Join(t.first, ", ")
	if t.count > len(t.first) {
		list += fmt.Sprintf(" and %d more", t.count-len(t.first))
	}
	return fmt.Sprintf("[%s: %s]\n", what, list)
}

// ended turns the time limit into a note, since what was found by then is of use.
func ended(ctx context.Context) (note string, err error) {
	if errors.Is(context.Cause(ctx), errTimeLimit) {
		return fmt.Sprintf("[The search was stopped after %v, and is not complete. Narrow the path.]\n", timeLimit), nil
	}
	return "", ctx.Err()
}
