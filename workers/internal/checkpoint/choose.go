package checkpoint

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
)

// task is what a request takes back.
type task struct {
	of *step
	// changes are to go from After to Before.
	changes []change
	whole   bool
	edit    int
	hunks   map[relPath][]int
	// own lists for each path what Bulkhead itself has put there since: to replace that loses no edit.
	own map[relPath][]entry
}

func (s *store) choose(r relayed.Undo) (t task, err error) {
	t.own = map[relPath][]entry{}
	if r.Edit != "" {
		return t, s.chooseEdit(&t, r.Edit)
	}
	t.of = s.latest(func(st *step) bool {
		if r.Checkpoint != 0 {
			return st.ID == r.Checkpoint
		}
		return (st.Kind == undoStep) == r.Redo && !s.undone(st) && (st.Files > 0 || st.unsaved())
	})
	switch {
	case t.of == nil && r.Checkpoint != 0:
		return t, fmt.Errorf("there is no checkpoint %d\n`bulkhead undo --list` shows those that are kept.", r.Checkpoint)
	case t.of == nil && r.Redo:
		return t, errors.New("there is no undo to take back")
	case t.of == nil:
		return t, fmt.Errorf("there is nothing to undo in %s", scope.Quote(s.workspace))
	}
	b, err := s.load(t.of)
	if err != nil {
		return t, err
	}
	hunks, _, err := s.since(&t)
	if t.whole = len(r.Files) == 0; t.whole || err != nil {
		t.changes = b.Changes
		return t, err
	}
	t.hunks = map[relPath][]int{}
	for name, chosen := range r.Files {
		path, err := s.relative(name)
		if err != nil {
			return t, err
		}
		under := below(b.Changes, path)
		if len(under) == 0 {
			return t, fmt.Errorf("checkpoint %d did not change %s", t.of.ID, scope.Quote(string(path)))
		}
		if len(chosen) > 0 && !r.Diff {
			t.hunks[path] = chosen
			if err := s.narrow(&under[0], append(hunks[path], chosen...)); err != nil {
				return t, err
			}
		}
		t.changes = append(t.changes, under...)
	}
	sortChanges(t.changes)
	t.changes = slices.CompactFunc(t.changes, func(a, b change) bool { return a.Path == b.Path })
	return t, nil
}

func below(changes []change, top relPath) (found []change) {
	for _, c := range changes {
		if c.Path.within(top) {
			found = append(found, c)
		}
	}
	return found
}

// narrow has a change go back by some hunks only.
func (s *store) narrow(c *change, hunks []int) (err error) {
	before, after, isText := s.texts(*c)
	rest, known := text.Revert(before, after, hunks)
	if !isText || !known {
		return fmt.Errorf("%s has no such hunk", scope.Quote(string(c.Path)))
	}
	if rest != before {
		c.Before = entry{Kind: file, Mode: c.After.Mode}
		c.Before.Blob, err = s.put([]byte(rest), blob{})
	}
	return err
}

// since fills t.own from the steps that took back a part of t.of, and returns the hunks and edits that they took.
func (s *store) since(t *task) (hunks map[relPath][]int, edits []int, err error) {
	hunks = map[relPath][]int{}
	for _, st := range s.steps {
		if st.Of != t.of.ID {
			continue
		}
		b, err := s.load(st)
		if err != nil {
			return nil, nil, err
		}
		for _, c := range b.Changes {
			if t.own[c.Path] = append(t.own[c.Path], c.After); st.Open {
				t.own[c.Path] = append(t.own[c.Path], entry{}) // it may have been killed between removing and making
			}
		}
		if !st.Open {
			edits = append(edits, st.Edit)
			for path, taken := range st.Hunks {
				hunks[path] = append(hunks[path], taken...)
			}
		}
	}
	return hunks, edits, nil
}

// chooseEdit finds the latest edit of a file that still stands. Where a turn has none, it takes what commands did to the path.
func (s *store) chooseEdit(t *task, name string) error {
	path, err := s.relative(name)
	if err != nil {
		return err
	}
	now, _, err := s.capture(path, entry{}, maxFile)
	if err != nil {
		return err
	}
	for _, st := range slices.Backward(s.steps) {
		if t.of = st; st.Kind == undoStep || s.undone(st) {
			continue
		}
		b, err := s.load(st)
		if err != nil {
			return err
		}
		clear(t.own)
		_, taken, err := s.since(t)
		if err != nil {
			return err
		}
		under, restored := below(b.Changes, path), maps.Clone(t.own)
		if len(under) == 1 && !under[0].Unsure {
			t.own[path] = append(t.own[path], under[0].After)
		}
		for i, e := range slices.Backward(b.Edits) {
			if e.Path == path && e.After != (digest{}) && !slices.Contains(taken, i+1) && !now.same(e.Before) {
				after := entry{Kind: file, Mode: now.Mode, Blob: blob{Hash: e.After}}
				t.edit, t.changes = i+1, []change{{Path: path, Before: e.Before, After: after}}
				return nil
			}
		}
		standing := func(c change) bool {
			return (c.Path != path || !now.same(c.Before)) && !slices.ContainsFunc(restored[c.Path], c.Before.same)
		}
		if slices.ContainsFunc(under, standing) {
			t.changes = under
			return nil
		}
	}
	return fmt.Errorf("there is no edit of %s to undo", scope.Quote(string(path)))
}

// relative takes a path as the user or a report gives it.
func (s *store) relative(name string) (relPath, error) {
	if plain, err := strconv.Unquote(strings.TrimSuffix(name, "/")); err == nil && name[0] == '"' {
		name = plain
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(s.workspace, name)
	}
	rel, inside := scope.Within(s.workspace, filepath.Clean(name))
	if !inside {
		return "", fmt.Errorf("%s is outside the workspace\nCheckpoints cover only %s", scope.Quote(name), scope.Quote(s.workspace))
	}
	if rel == "." {
		return "", nil
	}
	return relPath(filepath.ToSlash(rel)), nil
}
