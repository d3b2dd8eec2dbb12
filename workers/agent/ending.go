package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"bulkhead/workers/agent/internal/compact"
	"bulkhead/workers/agent/internal/guard"
	"bulkhead/workers/agent/internal/prompt"
	"bulkhead/workers/agent/internal/provider"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// maxEvidence is the most history that a goal is judged on.
const maxEvidence = 64 << 10

// conclude ends the turn on the model's answer, unless that leaves something to send it back to.
func (t *turn) conclude(ctx context.Context) state {
	h := &t.history
	answer := h.last().answer
	switch answer.Stop {
	case provider.Refused:
		return t.giveUp(wire.StopFailed, "the model refused to answer\nReword the request, or try another model.")
	case provider.OutOfRoom:
		return t.overflowed(errors.New(provider.Overflow + provider.OverflowHint))
	case provider.OutOfTokens:
		return t.giveUp(wire.StopLimit, "the model's answer reached its limit of output tokens\nResume the session and ask it to go on.")
	}
	if t.done.Text = cmp.Or(t.done.Text, h.turn.report); t.done.Text == "" {
		t.send(wire.AgentOut{Warning: "the model's answer was empty"})
	}
	unverified, sendBack := t.unverified()
	if sendBack && guard.Limit(t.left, t.spent) == "" {
		return t.sendBack(noteFinish, strings.Join(unverified, " "), prompt.Unfinished(unverified))
	}
	if h.goal != "" && t.mode() == modeAgent {
		return t.judge(ctx, unverified)
	}
	return t.end(unverified...)
}

// unverified is the finish check.
func (t *turn) unverified() (found []string, sendBack bool) {
	if !t.settings.finishCheck || t.mode() != modeAgent {
		return nil, false
	}
	p := t.history.turn
	ending := guard.Ending{Work: p.work, MayRun: prompt.Offers(t.setup, "bash"), SentBack: p.sentBack, Idle: p.idle && p.sentBack > 0}
	if t.setup.Role == nil { // the list is shared, and a subagent has only a part of it
		ending.Tasks = t.board().Tasks
	}
	return guard.Finish(ending)
}

func (t *turn) sendBack(kind noteKind, why, text string) state {
	t.record(record{Note: &note{Kind: kind, Text: prompt.Note(text)}}, nil)
	t.tell(relayed.News{SentBack: why})
	return deciding
}

// judge has the standing goal judged, in a request that sees the work and did not do it.
func (t *turn) judge(ctx context.Context, unverified []string) state {
	h := &t.history
	unjudged := func(why string) state {
		return t.end(append(unverified, "The goal was not judged: "+firstLine(why)+".")...)
	}
	if limit := guard.Limit(t.left, t.spent); limit != "" {
		return unjudged(limit)
	}
	room := min(maxEvidence, t.room(t.measure()))
	evidence := compact.Latest(append([]string{h.compacted.Summary + "\n\n"}, retell(h.entries, min(room/4, 4<<10))...), room)
	answer, err := t.aside(ctx, guard.AfterAnswer, prompt.Judge, prompt.Judging(h.goal, evidence))
	if errors.Is(err, errInterrupted) {
		return t.fail(err)
	} else if err != nil {
		return unjudged(err.Error())
	}
	standing, reason := guard.Judgement(answer)
	goal := relayed.Goal{Text: h.goal, Met: standing == guard.Met, Reason: reason}
	usage := t.bill()
	usage.Aside = true
	t.record(record{Judged: &goal}, usage)
	if standing == guard.Unclear {
		return unjudged("the model gave no verdict")
	}
	t.tell(relayed.News{Goal: &goal})
	switch {
	case goal.Met:
		return t.end(unverified...)
	case guard.Pursue(standing, h.turn.goalRounds, h.turn.idle) && guard.Limit(t.left, t.spent) == "":
		return t.sendBack(noteGoal, "The goal is not met: "+reason, prompt.Unmet(h.goal, reason))
	}
	return t.end(append(unverified, "The goal is not met: "+reason)...)
}

// end is a turn that is done.
func (t *turn) end(unverified ...string) state {
	t.done.Unverified = unverified
	return t.finish(wire.StopDone, "")
}

func (t *turn) fail(err error) state {
	if errors.Is(err, errInterrupted) {
		return t.finish(wire.StopInterrupted, err.Error())
	}
	return t.giveUp(wire.StopFailed, err.Error())
}

// giveUp ends a turn that cannot go on. One that had its answer, and goes on only because it was sent back, is still done.
func (t *turn) giveUp(stop wire.Stop, reason string) state {
	p := t.history.turn
	unverified, _ := t.unverified()
	if !p.idle && (stop != wire.StopFailed || p.sentBack == 0 || p.goalRounds > 0) {
		if t.done.Unverified = unverified; t.setup.Role != nil { // of a subagent that stopped, the parent gets only the text
			t.done.Text = strings.Join(append([]string{t.done.Text}, unverified...), guard.UnverifiedMark)
		}
		return t.finish(stop, reason)
	}
	if t.history.goal != "" {
		unverified = append(unverified, "The goal is not known to be met.")
	}
	t.done.Text = p.report
	return t.end(append(unverified, "The model was sent back, and did not finish: "+firstLine(reason)+".")...)
}

func (t *turn) finish(stop wire.Stop, reason string) state {
	t.done.Stop, t.done.Reason = stop, reason
	return finished
}

func stopFor(err error) wire.Stop {
	if errors.Is(err, errInterrupted) {
		return wire.StopInterrupted
	}
	return wire.StopFailed
}
