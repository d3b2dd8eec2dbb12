package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/folder"
	"bulkhead/workers/sdk/wire"
)

const changedSince = "it was changed after that"

func undo(ctx context.Context, s *store, args wire.Save) (report relayed.UndoReport, err error) {
	r, err := relayed.Unpack[relayed.Undo](args.Undo)
	if err != nil {
		return report, err
	}
	if err := s.closeKilled(ctx, ""); err != nil {
		return report, err
	}
	report.Checkpoints, report.Changes.Files = []relayed.Checkpoint{}, []relayed.FileChange{}
	if r.List {
		for _, st := range slices.Backward(s.steps) {
			report.Checkpoints = append(report.Checkpoints, s.describe(st))
		}
		return report, nil
	}
	if st := s.latest((*step).running); st != nil && !r.Diff {
		return report, fmt.Errorf("a turn of session %s is changing this workspace\nWait for it to end, or interrupt it.", st.Session)
	}
	t, err := s.choose(r)
	if err != nil {
		return report, err
	}
	report.Checkpoints = append(report.Checkpoints, s.describe(t.of))
	if r.Diff {
		report.Changes = s.summarize(t.changes, nil, true)
		return report, nil
	}
	p, err := s.plan(ctx, t, r)
	if err != nil {
		return report, fmt.Errorf("nothing was changed, since what is there now could not be saved first: %w", err)
	}
	if !r.DryRun {
		if err := s.carryOut(ctx, t, p, r.Keep); err != nil {
			return report, err
		}
	}
	report.Changes = s.summarize(p.shown, p.left, false)
	report.Changes.Notes = s.notes(t.of)
	if p.conflicts > 0 && r.Force {
		report.Changes.Notes = append(report.Changes.Notes, fmt.Sprintf("Files with later edits, which are saved before they are overwritten: %d.", p.conflicts))
	}
	report.Conflicts, report.Unfinished = p.conflicts, p.lost || p.unfinished && !r.Keep || t.of.unsaved()
	if !r.DryRun {
		s.prune(time.Now())
	}
	return report, nil
}

// plan is how the workspace gets from what it is to what is wanted.
type plan struct {
	// moves are to be made, and shown has those that are left too. Both are in order.
	moves, shown []change
	// seen has each path as it was when it was saved.
	seen      map[relPath]folder.Info
	left      map[relPath]string
	conflicts int
	// unfinished says that another try could do more, and lost that a file was never saved.
	unfinished, lost bool
}

// plan saves all that would be overwritten.
func (s *store) plan(ctx context.Context, t task, r relayed.Undo) (*plan, error) {
	p := &plan{seen: map[relPath]folder.Info{}, left: map[relPath]string{}}
	for _, c := range t.changes {
		if why := beyond(c); why != "" {
			p.shown, p.left[c.Path] = append(p.shown, change{Path: c.Path, Before: c.After, After: c.Before}), why
			p.lost = p.lost || c.Before.Kind == large || c.Before.Kind == unreadable
			continue
		}
		known := c.After
		if known.Blob.Pack == 0 {
			known = entry{}
		}
		now, info, err := s.capture(c.Path, known, noLimit)
		untouched := now.same(c.After) || c.After.Kind == large && c.After.Stamp == stampOf(info.Size, info.Modified)
		if err == nil && now.Kind == unreadable && !r.DryRun {
			now, info, err = s.captureLocked(c.Path, now)
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		if now.same(c.Before) {
			continue
		}
		move := change{Path: c.Path, Before: now, After: c.Before}
		p.shown = append(p.shown, move)
		edited := (!untouched || c.Unsure) && !slices.ContainsFunc(t.own[c.Path], now.same) && (now.Kind != dir || c.After.Kind != dir)
		switch {
		case now.Kind == hidden:
			p.left[c.Path] = "it is hidden"
			continue
		case now.Kind == unreadable && !r.DryRun:
			p.left[c.Path], p.unfinished = "it cannot be read, so it could not be got back", true
			continue
		case edited:
			if p.conflicts++; !r.Force {
				p.left[c.Path], p.unfinished = changedSince, true
				continue
			}
		}
		p.moves, p.seen[c.Path] = append(p.moves, move), info
	}
	return p, nil
}

// carryOut records the moves as a step and then makes them, so that a kill at any point loses nothing.
func (s *store) carryOut(ctx context.Context, t task, p *plan, keep bool) error {
	// A further try at the same thing joins the first, so that one redo takes back both.
	st := s.steps[len(s.steps)-1]
	if !st.Open || st.Of != t.of.ID || st.Whole != t.whole || st.Edit != t.edit {
		kind := undoStep
		if t.of.Kind == undoStep {
			kind = redoStep
		}
		st = s.newStep(kind, t.of.Title)
	}
	st.Of, st.Whole, st.Edit, st.Hunks = t.of.ID, t.whole, t.edit, t.hunks
	b, err := s.load(st)
	if err != nil {
		return err
	}
	b.Changes = merge(b.Changes, p.moves)
	if err := s.commit(st); err != nil {
		return fmt.Errorf("nothing was changed, since what is there now could not be saved first: %w", err)
	}
	if err := s.restore(ctx, p); err != nil {
		return err
	}
	st.Open = p.unfinished && !keep
	switch {
	case st.Open && len(b.Changes) == 0:
		s.drop(st)
	case !st.Open && st.Kind == redoStep && t.whole && p.conflicts == 0 && !p.unfinished:
		// All is as it was before the undo, so neither needs to be remembered.
		s.drop(t.of)
		s.drop(st)
	default:
		return s.saveStep(st)
	}
	return nil
}

// merge adds a further try's moves to those of the first.
func merge(first, further []change) []change {
	at := map[relPath]int{}
	for i, c := range first {
		at[c.Path] = i
	}
	for _, c := range further {
		if i, again := at[c.Path]; !again {
			first = append(first, c)
		} else if first[i].After = c.After; c.Before.Kind != absent {
			first[i].Before = c.Before
		}
	}
	sortChanges(first)
	return first
}
