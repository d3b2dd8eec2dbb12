package agent

import (
	"context"
	"fmt"
	"time"

	"bulkhead/workers/agent/internal/provider"
	"bulkhead/workers/sdk/wire"
)

// state is where a turn stands. docs/agent.md has the table of moves.
type state int

const (
	awaiting   state = iota // for the outcomes of requests already sent
	deciding                // what the end of the history calls for
	streaming               // one model request
	backingOff              // before that request is made again
	finished
)

// turn exists from a Run to its Done.
type turn struct {
	*session
	limits  wire.Run
	spent   wire.Usage
	retries retries
	delay   time.Duration
	done    wire.Done
}

func (t *turn) run(ctx context.Context) wire.Done {
	if t.unreadable != nil {
		return wire.Done{Stop: wire.StopFailed, Reason: t.unreadable.Error()}
	}
	heartbeat := time.NewTicker(t.pace.heartbeat)
	defer heartbeat.Stop()
	for now := awaiting; now != finished; {
		switch now {
		case awaiting:
			now = t.await(ctx)
		case deciding:
			now = t.decide()
		case streaming:
			now = t.stream(ctx, heartbeat.C)
		case backingOff:
			now = t.backOff(ctx, heartbeat.C)
		}
	}
	return t.done
}

func (t *turn) finish(stop wire.Stop, reason string) state {
	t.done.Stop, t.done.Reason = stop, reason
	return finished
}

func (t *turn) interrupted() state {
	return t.finish(wire.StopInterrupted, "the turn was interrupted")
}

// await also comes first in a turn, when an interrupted one has calls still running.
func (t *turn) await(ctx context.Context) state {
	for len(t.awaited) > 0 {
		select {
		case <-ctx.Done():
			return t.interrupted()
		case in := <-t.inbox:
			if in.Interrupt {
				return t.interrupted()
			}
			t.absorb(in)
		}
	}
	return deciding
}

// decide looks only at the history, so a rebuilt agent carries on where the last died.
func (t *turn) decide() state {
	if len(t.history.entries) == 0 {
		return t.finish(wire.StopFailed, "there is no prompt to answer")
	}
	if last := t.history.entries[len(t.history.entries)-1]; last.answer != nil {
		t.done.Text = last.answer.Text()
		if len(last.answer.Calls()) == 0 {
			return t.conclude(*last.answer)
		}
	}
	if t.spent.Requests >= t.limits.MaxRequests {
		return t.finish(wire.StopLimit, "the turn reached its limit of model requests\nResume the session to carry on, or raise --max-turns.")
	}
	if t.limits.MaxCost > 0 && t.spent.Cost >= t.limits.MaxCost {
		return t.finish(wire.StopLimit, fmt.Sprintf("the turn reached its cost limit, at $%.4f\n"+
			"Resume the session to carry on, or raise --max-cost.", t.spent.Cost))
	}
	return streaming
}

// dispatch asks for a new answer's calls. It is the only way to the gate, so a
// rebuilt agent repeats nothing: the model is told which calls never ran.
func (t *turn) dispatch(calls []*provider.Call) state {
	var requests []wire.Request
	for _, call := range calls {
		if call.Problem != "" {
			t.send(wire.AgentOut{Warning: fmt.Sprintf("the model wrote a broken call to %s\n%s", call.Name, call.Problem)})
			continue
		}
		requests = append(requests, wire.Request{Ref: call.ID, Tool: call.Name, Args: call.Args})
		t.awaited[call.ID] = true
	}
	if len(requests) > 0 {
		t.send(wire.AgentOut{Requests: requests})
	}
	return awaiting
}

func (t *turn) conclude(answer provider.Answer) state {
	switch answer.Stop {
	case provider.Refused:
		return t.finish(wire.StopFailed, "the model refused to answer\nReword the request, or try another model.")
	case provider.OutOfRoom:
		return t.finish(wire.StopFailed, provider.Overflow+provider.OverflowHint)
	case provider.OutOfTokens:
		return t.finish(wire.StopLimit, "the model's answer reached its limit of output tokens\nResume the session and ask it to go on.")
	}
	if len(answer.Parts) == 0 {
		t.send(wire.AgentOut{Warning: "the model's answer was empty"})
	}
	return t.finish(wire.StopDone, "")
}

func (t *turn) backOff(ctx context.Context, heartbeat <-chan time.Time) state {
	if !attend(ctx, t.session, heartbeat, t.pace.after(t.delay)) {
		return t.interrupted()
	}
	return deciding
}

// attend waits for ready while it shows the supervisor that the agent is alive.
// It returns false if the turn is interrupted first.
func attend[T any](ctx context.Context, s *session, heartbeat <-chan time.Time, ready <-chan T) bool {
	for {
		select {
		case <-ready:
			return true
		case <-ctx.Done():
			return false
		case <-heartbeat:
			s.send(wire.AgentOut{})
		case in := <-s.inbox:
			if in.Interrupt {
				return false
			}
			s.absorb(in)
		}
	}
}
