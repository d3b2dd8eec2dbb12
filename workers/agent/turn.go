package agent

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"bulkhead/workers/agent/internal/auto"
	"bulkhead/workers/agent/internal/guard"
	"bulkhead/workers/agent/internal/prompt"
	"bulkhead/workers/agent/internal/provider"
	"bulkhead/workers/sdk/wire"
)

// state is where a turn stands.
type state int

const (
	awaiting   state = iota // for the outcomes of requests already sent
	deciding                // what the end of the history calls for
	compacting              // the history, before the next request
	streaming               // one model request, with its retries
	concluding              // whether an answer with no calls ends the turn
	finished
)

// turn exists from a Run to its Done.
type turn struct {
	*session
	heartbeat <-chan time.Time
	// overflow is the provider's latest "too long", until a compaction answers it. overflows counts them since the last answer.
	overflow  error
	overflows int
	// putOff is set when a summary has failed, and the history may grow until it must be done without one.
	putOff bool
	// mainFailure is why the fallback model took over.
	mainFailure string
	done        wire.Done
}

func (t *turn) run(ctx context.Context, run wire.Run) wire.Done {
	if t.unreadable != nil {
		return wire.Done{Stop: wire.StopFailed, Reason: t.unreadable.Error()}
	}
	heartbeat := time.NewTicker(t.pace.heartbeat)
	defer heartbeat.Stop()
	t.heartbeat, t.left, t.spent = heartbeat.C, run, wire.Usage{}
	t.use(false)
	t.settings.servers = t.settings.servers.Under(t.setup.Settings) // what was refused may have been allowed since
	// An interrupted turn may have calls still running.
	now := t.await(ctx)
	if now != finished {
		now = t.obey(ctx, run)
	}
	for t.seasoned = true; now != finished; {
		switch now {
		case awaiting:
			now = t.await(ctx)
		case deciding:
			now = t.decide()
		case compacting:
			now = t.makeRoom(ctx)
		case streaming:
			now = t.stream(ctx)
		case concluding:
			now = t.conclude(ctx)
		}
	}
	return t.done
}

func (t *turn) await(ctx context.Context) state {
	for len(t.awaited) > 0 {
		select {
		case <-ctx.Done():
			return t.fail(errInterrupted)
		case in := <-t.inbox:
			if in.Interrupt {
				return t.fail(errInterrupted)
			}
			t.absorb(in)
		}
	}
	return deciding
}

// decide looks only at the history, so a rebuilt agent carries on where the last died.
func (t *turn) decide() state {
	h := &t.history
	if len(h.entries) == 0 {
		return t.finish(wire.StopFailed, "there is no prompt to answer")
	}
	if last := h.last(); last.answer != nil && t.overflow == nil {
		if t.done.Text = last.answer.Text(); last.final() {
			return concluding
		}
	}
	h.settle()
	if nudge := h.turn.verdict.Nudge; nudge != "" && h.last().answer != nil {
		t.record(record{Note: &note{Kind: noteNudge, Text: "\n\n[" + nudge + "]"}}, nil)
	}
	if reason := cmp.Or(h.turn.verdict.Stop, guard.Limit(t.left, t.spent)); reason != "" {
		return t.giveUp(wire.StopLimit, reason)
	}
	if t.overflow != nil || t.crowded() {
		return compacting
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
	}
	if len(requests) == 0 {
		return awaiting
	}
	planner := auto.Planner{Workspace: t.setup.Workspace, Asked: t.folders}
	if t.mode() == modeAgent && prompt.Offers(t.setup, "diagnostics") {
		planner.Checked = t.settings.checked
	}
	if t.mode() == modeAgent && prompt.Offers(t.setup, "lsp") {
		planner.Servers, planner.AfterEdits = t.settings.servers, t.settings.checked != nil
	}
	requests = planner.Around(requests)
	for _, request := range requests {
		t.awaited[request.Ref] = true
	}
	t.send(wire.AgentOut{Requests: requests})
	return awaiting
}

// attend waits for ready while it shows the supervisor that the agent is alive.
// It returns false if the turn is interrupted first.
func attend[T any](ctx context.Context, t *turn, ready <-chan T) bool {
	for {
		select {
		case <-ready:
			return true
		case <-ctx.Done():
			return false
		case <-t.heartbeat:
			t.send(wire.AgentOut{})
		case in := <-t.inbox:
			if in.Interrupt {
				return false
			}
			t.absorb(in)
		}
	}
}
