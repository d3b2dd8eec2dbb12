package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"bulkhead/workers/agent/internal/compact"
	"bulkhead/workers/agent/internal/prompt"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// The most bytes of a goal, and of what hooks say and of the board in one note.
const (
	maxGoal  = 8 << 10
	maxHooks = 64 << 10
	maxBoard = 32 << 10
)

// obey does what a Run brings. An agent that was rebuilt in the middle of a turn is
// given the same again, so in its first turn it leaves out what the history shows as done.
func (t *turn) obey(ctx context.Context, run wire.Run) state {
	var order relayed.Order
	if run.Order != nil {
		if err := json.Unmarshal(run.Order, &order); err != nil {
			return t.finish(wire.StopFailed, "the order cannot be read: "+err.Error())
		}
	}
	h, again := &t.history, !t.seasoned && !run.Alone
	if order.Goal != nil && (!again || !h.turn.goalOrdered) {
		goal := relayed.Goal{Text: strings.TrimSpace(*order.Goal)}
		if len(goal.Text) > maxGoal {
			return t.finish(wire.StopFailed, fmt.Sprintf("the goal has %d bytes, and the limit is %d\nPut the details in a file, and name that.", len(goal.Text), maxGoal))
		}
		t.record(record{Goal: &goal}, nil)
		t.tell(relayed.News{Goal: &goal})
	}
	if order.Compact != nil && (!again || !h.turn.compactOrdered) {
		if err := t.compactAsOrdered(ctx, *order.Compact, run.Alone); err != nil {
			return t.finish(stopFor(err), err.Error())
		}
	}
	if order.Context {
		t.tell(relayed.News{Context: t.report(), Goal: &relayed.Goal{Text: h.goal}})
	}
	if run.Alone {
		return t.finish(wire.StopDone, "")
	}
	if strings.TrimSpace(run.Context) != "" {
		if text := prompt.Note(prompt.Hooks(compact.Clip(run.Context, maxHooks))); !again || text != h.turn.hooks {
			t.record(record{Note: &note{Kind: noteHooks, Text: text}}, nil)
		}
	}
	return deciding
}

// brief tells the model what has changed since it was last told, if anything.
func (t *turn) brief() {
	h := &t.history
	now, paragraphs := told{Mode: t.mode(), Goal: h.goal}, []string(nil)
	if now.Mode != cmp.Or(h.told.Mode, modeAgent) {
		paragraphs = append(paragraphs, prompt.Mode(now.Mode, t.setup.Role != nil))
	}
	if now.Goal != h.told.Goal {
		paragraphs = append(paragraphs, prompt.Goal(now.Goal))
	}
	if h.told.forgotten {
		if board := prompt.Board(t.board()); board != "" {
			paragraphs = append(paragraphs, compact.Clip(board, min(maxBoard, t.room(t.measure())/8)))
		}
	}
	// Providers want the reasoning behind a call that is still being answered, and a new epoch has dropped it. A message closes that answer.
	if last := h.last(); h.inherited == len(h.entries) && (last.answer != nil || last.from == fromCompaction) {
		paragraphs = append(paragraphs, prompt.CarryOn)
	}
	if paragraphs != nil {
		t.record(record{Note: &note{Kind: noteState, Text: prompt.Note(paragraphs...), Told: now}}, nil)
	}
}

func (s *session) tell(news relayed.News) {
	data, _ := json.Marshal(news) // plain data cannot fail
	s.send(wire.AgentOut{News: data})
}
