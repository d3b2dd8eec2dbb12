package checkpoint

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk/wire"
)

// save keeps what the next call could destroy: for an edit its file, and for a command everything.
func (w *worker) save(ctx context.Context, s *store, args wire.Save) (none struct{}, err error) {
	mine := func(st *step) bool { return st.Kind == turnStep && st.Turn == args.Turn }
	if err := s.closeKilled(ctx, args.Turn); err != nil {
		return none, err
	}
	st := s.latest(mine)
	if st == nil {
		st = s.newStep(turnStep, strings.Join(strings.Fields(args.Prompt), " "))
		st.Turn, st.Session, st.Head = args.Turn, args.Session, enclosingRepo(s.workspace).head()
	}
	if _, err := s.load(st); err != nil {
		return none, err
	}
	st.Open, st.Killed = true, false // it was taken for killed if only its worker died
	if path := s.stepPath(st, ".live"); w.claim == nil || w.claim.file.Name() != path {
		w.claim.release()
		if w.claim, err = newClaim(path); err != nil {
			return none, err
		}
	}
	for _, other := range s.steps {
		if other != st && other.running() {
			st.Shared, other.Shared = true, true
			if err := s.saveStep(other); err != nil {
				return none, err
			}
		}
	}
	// The rules that hold for the turn are those from before any edit of them.
	if st.Tree.Pack == 0 && !st.Commands && (args.Edit == nil || filepath.Base(args.Edit.Path) == ignoreName) {
		s.sweepDrafts(st, nil)
		if st.Tree, err = s.scan(ctx, s.Tree, false); err != nil {
			s.discard()
			st.Commands = true
			_ = s.saveStep(st) // so that undo says what is missing, if there is room for that
			return none, err
		}
	}
	if args.Edit == nil {
		st.Commands = true
	} else if err := s.noteEdit(st, *args.Edit); err != nil {
		return none, err
	}
	return none, s.commit(st)
}

func (s *store) noteEdit(st *step, next wire.Change) error {
	rel, inside := scope.Within(s.workspace, next.Path)
	if !inside {
		return nil
	}
	e := edit{Path: relPath(filepath.ToSlash(rel)), Early: st.Tree.Pack == 0}
	if err := e.After.UnmarshalText([]byte(next.After)); err != nil {
		return fmt.Errorf("the edit has no hash: %w", err)
	}
	for ; e.Path != ""; e.After = (digest{}) {
		var err error
		if e.Before, _, err = s.capture(e.Path, entry{}, noLimit); err != nil || e.Before.Kind == dir {
			return err
		}
		st.body.Edits = append(st.body.Edits, e)
		e.Path, _ = e.Path.split()
	}
	return nil
}

// end closes a turn, and sums it up.
func (w *worker) end(ctx context.Context, s *store, args wire.Save) (*relayed.Changes, error) {
	w.claim.release()
	w.claim = nil
	st := s.latest(func(st *step) bool { return st.Kind == turnStep && st.Turn == args.Turn })
	if st == nil {
		return nil, nil
	}
	st.Killed = false
	if err := s.closeTurn(ctx, st, time.Time{}); err != nil {
		return nil, err
	}
	changes := s.summarize(st.body.Changes, nil, false)
	changes.Notes = s.notes(st)
	s.prune(time.Now())
	if changes.Total == 0 && len(changes.Notes) == 0 {
		return nil, nil
	}
	return &changes, nil
}

// closeKilled closes the turns that nobody runs any more, but for the one named, and tidies after an undo that did not end.
func (s *store) closeKilled(ctx context.Context, but string) error {
	if last := s.latest(func(*step) bool { return true }); last != nil && last.Open && last.Kind != turnStep {
		if b, err := s.load(last); err == nil {
			s.sweepDrafts(last, b.Changes)
		}
	}
	for _, st := range s.steps {
		if !st.running() || st.Turn == but {
			continue
		}
		if until, ok := abandoned(s.stepPath(st, ".live")); ok {
			st.Killed = true
			if err := s.closeTurn(ctx, st, until); err != nil {
				return fmt.Errorf("cannot tell what a killed turn changed: %w", err)
			}
		}
	}
	return nil
}

// closeTurn works out what a turn changed. For a killed one, until is when it last ran.
func (s *store) closeTurn(ctx context.Context, st *step, until time.Time) error {
	b, err := s.load(st)
	if err != nil {
		return err
	}
	found := map[relPath]change{}
	before, after := entry{Kind: dir, Blob: st.Tree}, entry{Kind: dir}
	scanned := st.Commands && st.Tree.Pack != 0
	if scanned {
		if after.Blob, err = s.scan(ctx, st.Tree, true); err != nil {
			return err
		}
		if err := s.compare("", before, after, found); err != nil {
			return err
		}
	}
	first, last := map[relPath]edit{}, map[relPath]digest{}
	for _, e := range b.Edits {
		if _, seen := first[e.Path]; !seen {
			first[e.Path] = e
		}
		last[e.Path] = e.After
	}
	for path, e := range first {
		if scanned && !e.Early && s.covers(before, path) && s.covers(after, path) {
			continue
		}
		now, _, err := s.capture(path, e.Before, maxFile)
		if err != nil {
			return err
		}
		if delete(found, path); !now.same(e.Before) && now.Kind < skipped {
			found[path] = change{path, e.Before, now, !st.Commands && now.Blob.Hash != last[path]}
		}
	}
	var drafts []change
	b.Changes = nil
	for _, c := range found {
		if c.isNewDraft() {
			drafts = append(drafts, c)
			continue
		}
		if st.Killed && c.After.Kind != absent && c.After.Kind != dir {
			_, info, _ := s.capture(c.Path, c.After, 0)
			c.Unsure = c.Unsure || info.Modified > until.UnixNano() && c.After.Blob.Hash != last[c.Path]
		}
		b.Changes = append(b.Changes, c)
	}
	s.sweepDrafts(st, drafts)
	sortChanges(b.Changes)
	if st.Open = false; len(b.Changes) == 0 && len(b.Edits) == 0 && !st.unsaved() {
		s.drop(st)
		return s.commit(nil)
	}
	return s.commit(st)
}

// unsaved reports whether commands ran with no checkpoint.
func (st *step) unsaved() bool { return st.Commands && st.Tree.Pack == 0 }

// compare adds the differences at a path and below it. What either side skipped is no difference.
func (s *store) compare(path relPath, before, after entry, found map[relPath]change) error {
	if before == after || before.Kind >= skipped || after.Kind == hidden || after.Kind == skipped && before.Kind == absent {
		return nil
	}
	if c := (change{Path: path, Before: before.bare(), After: after.bare()}); !c.Before.same(c.After) {
		found[path] = c
	}
	if before.closed() || after.closed() {
		return nil
	}
	was, err := s.listing(before)
	if err != nil {
		return err
	}
	now, err := s.listing(after)
	if err != nil {
		return err
	}
	for _, e := range slices.Concat(was, slices.DeleteFunc(slices.Clone(now), func(e entry) bool { return was.find(e.name).Kind != absent })) {
		if err := s.compare(path.join(e.name), was.find(e.name), now.find(e.name), found); err != nil {
			return err
		}
	}
	return nil
}

// bare is an entry without what is in it, if it is a folder.
func (e entry) bare() entry {
	switch e.Kind {
	case watchedDir:
		return entry{}
	case dir:
		e.Blob = blob{}
	}
	return e
}

// closed reports whether e may be a folder whose entries are not known.
func (e entry) closed() bool {
	return e.Kind == unreadable || (e.Kind == dir || e.Kind == watchedDir) && e.Blob.Pack == 0
}

// covers reports whether a tree has a path's content, or knows that there was none.
func (s *store) covers(at entry, path relPath) bool {
	for _, name := range path.names() {
		entries, err := s.listing(at)
		if at = entries.find(name); err != nil || !at.restorable() || at.closed() {
			return false
		}
	}
	return true
}

// notes says what undoing a turn does not do.
func (s *store) notes(st *step) (notes []string) {
	if st.Kind != turnStep {
		return nil
	}
	if head := enclosingRepo(s.workspace).head(); head != st.Head && head != "" {
		note := fmt.Sprintf("HEAD has moved to %.10s since the turn began", head)
		if st.Head != "" {
			note += fmt.Sprintf(" at %.10s", st.Head)
		}
		notes = append(notes, note+". Undo puts back files only: commits, branches and the index stay.")
	}
	if st.unsaved() {
		notes = append(notes, "The turn's checkpoint failed, so what its commands changed is not listed and cannot be undone.")
	}
	if st.Killed {
		notes = append(notes, "The turn was killed. Files written after that count as your own edits.")
	}
	if st.Shared && st.Commands {
		notes = append(notes, "Another session was changing the workspace too, and its changes may be among these.")
	}
	return notes
}
