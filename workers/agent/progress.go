package agent

import (
	"cmp"

	"bulkhead/workers/agent/internal/guard"
)

// progress is what the guards know of the work since the latest prompt. Like
// all of the history it is made from the records, and it outlasts a compaction.
type progress struct {
	// unsettled is the latest answer, until its outcomes have been counted.
	unsettled entry
	rounds    []guard.Round
	failures  int
	work      guard.Work
	// verdict is on the latest round. Its nudge is cleared when it has been given.
	verdict guard.Verdict

	// sentBack and goalRounds count the send-backs, and report is the answer that the latest came after.
	sentBack, goalRounds int
	report               string
	// recalled says that the model has not answered since then, and idle that it has made no call.
	recalled, idle bool

	// These are what the turn's Run has already brought, which a rebuilt agent is given again.
	hooks                       string
	goalOrdered, compactOrdered bool
}

// settle counts the latest answer's calls. No outcome may still be on its way.
func (h *history) settle() {
	p := &h.turn
	if p.unsettled.answer == nil {
		return
	}
	calls := p.unsettled.calls()
	for _, call := range calls {
		p.work = p.work.After(call)
	}
	round := guard.NewRound(calls)
	p.unsettled, p.rounds, p.failures = entry{}, guard.Remember(p.rounds, round), guard.Failures(p.failures, round)
	if p.verdict = guard.Breaker(p.failures); p.verdict.Stop == "" {
		p.verdict = cmp.Or(guard.Stuck(p.rounds), p.verdict)
	}
}

func (h *history) addNote(n note) {
	p := &h.turn
	switch n.Kind {
	case noteNudge:
		if p.verdict.Nudge = ""; len(h.entries) > 0 {
			h.last().nudge = n.Text
		}
		return
	case noteState:
		h.told = n.Told
	case noteHooks:
		p.hooks = n.Text
	case noteFinish, noteGoal:
		if p.recalled, p.idle = true, true; n.Kind == noteFinish {
			p.sentBack++
		} else {
			p.goalRounds++
		}
	}
	if len(h.entries) > 0 && h.last().final() {
		p.report = cmp.Or(h.last().answer.Text(), p.report)
	}
	h.entries = append(h.entries, entry{from: fromBulkhead, prompt: n.Text})
}
