package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"bulkhead/workers/agent/internal/compact"
	"bulkhead/workers/agent/internal/guard"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// occasion is why a history is compacted.
type occasion struct {
	// forced says that the work cannot go on without it, so that a digest will do if no summary can be had.
	forced bool
	// ordered says that the user asked for it, perhaps with a focus, and alone that no prompt came with the order.
	ordered, alone bool
	focus          string
}

// overflowed answers a provider's "too long".
func (t *turn) overflowed(err error) state {
	h := &t.history
	others := slices.ContainsFunc(h.entries[1:], func(e entry) bool { return e.from == fromUser })
	if t.overflows++; t.overflows > compact.MaxOverflows || !others && h.entries[0].from == fromUser {
		return t.fail(err)
	}
	t.overflow = err
	return deciding
}

// makeRoom compacts a history that is near the window, or past it.
func (t *turn) makeRoom(ctx context.Context) state {
	forced := t.overflow != nil || t.putOff || t.measure().tokens() >= t.window()
	err := t.compact(ctx, occasion{forced: forced})
	if errors.Is(err, errInterrupted) {
		return t.fail(err)
	}
	if t.overflow, t.putOff = nil, err != nil; err != nil && guard.Limit(t.left, t.spent) == "" {
		t.send(wire.AgentOut{Warning: err.Error() + "\nThe work goes on, and it will be tried again."})
		return streaming
	}
	return deciding
}

func (t *turn) compactAsOrdered(ctx context.Context, focus string, alone bool) error {
	if !t.history.answered {
		t.send(wire.AgentOut{Warning: "there is nothing to compact"})
		return nil
	}
	if limit := guard.Limit(t.left, t.spent); limit != "" {
		return errors.New(limit)
	}
	return t.compact(ctx, occasion{ordered: true, alone: alone, focus: focus})
}

// compact puts a summary in place of the history, in a new epoch. If it fails, nothing has changed.
func (t *turn) compact(ctx context.Context, why occasion) error {
	h, m := &t.history, t.measure()
	t.tell(relayed.News{Compacting: true})
	room, taskRoom := t.room(m), t.room(m)
	piece := room + m.head()/2
	if t.overflow != nil {
		// Whatever was thought of the window, this history is too long for it.
		room = max(min(room, m.history()), compact.MinRoom) >> (t.overflows - 1)
		piece = min(piece, room+m.head()/2)
		if t.overflows > 2 {
			taskRoom = room
		}
	}
	task := 0
	if said := h.asked(len(h.entries)); len(said) > 0 {
		task = len(said[len(said)-1])
	}
	budget := compact.Share(room, taskRoom, task)
	c := compaction{Ordered: why.ordered, Summary: compact.Clip(h.compacted.Summary, budget.Summary)}
	if why.ordered {
		budget.Tail = 0
	}
	if !why.alone {
		c.Keep, c.Clip = h.tail(budget.Tail, m.history()/4)
	}

	var usage *wire.Usage
	if h.answered {
		var err error
		c.Summary, err = compact.Summarise(compact.Job{
			Earlier: c.Summary, Focus: why.focus, Piece: piece - budget.Summary, Limit: budget.Summary,
			Retell: func(limit int) []string { return retell(h.entries, limit) },
			Ask: func(system, text string) (string, error) {
				if t.left.MaxCost != 0 && t.spent.Cost >= t.left.MaxCost {
					return "", errors.New("the turn reached its cost limit")
				}
				answer, err := t.aside(ctx, guard.ForSummary, system, text)
				if tooLong(err) {
					err = compact.ErrTooLong
				}
				return answer, err
			},
		})
		switch {
		case errors.Is(err, errInterrupted):
			return err
		case err != nil && !why.forced:
			return fmt.Errorf("the conversation was not compacted: %w", err)
		case err != nil:
			t.send(wire.AgentOut{Warning: "no summary could be made: " + firstLine(err.Error()) + "\nThe model goes on with your words, its task list and its latest steps."})
			c.Summary = compact.Digest(c.Summary, retell(h.entries, 0), budget.Summary)
		}
		usage = t.bill()
	}
	c.Asked = budget.Asked(h.asked(len(h.entries) - c.Keep))
	c.Text = compact.Opening(c.Asked, c.Summary)
	t.record(record{Epoch: newEpoch(t.inUse()), Compaction: &c}, usage)
	t.tell(relayed.News{Compacted: &relayed.Compacted{Before: m.tokens(), After: t.measure().tokens()}})
	return nil
}
