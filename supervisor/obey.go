package supervisor

import (
	"context"
	"slices"

	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/sdk/wire"
)

// obey is all that the agent may ask for.
func (t *turn) obey(ctx context.Context, out wire.AgentOut) error {
	t.received += messageCost + len(out.Text) + len(out.Reasoning) + len(out.Warning) + len(out.News)
	if t.received > maxAgentBytes {
		return t.agent.expel("it flooded its stream")
	}
	switch {
	case out.Text != "":
		t.show(api.Event{Type: api.EventText, Text: out.Text})
	case out.Reasoning != "":
		t.show(api.Event{Type: api.EventReasoning, Text: out.Reasoning})
	case out.Warning != "":
		// Its words must not pass for the supervisor's.
		t.console.warn("agent: " + out.Warning)
	case out.Retry != nil:
		t.received += len(out.Retry.Reason)
		t.show(api.Event{Type: api.EventRetry, Retry: out.Retry})
	case out.News != nil:
		if err := write(t.actor, ledger.Agent, kindNews, "", out.News); err != nil {
			return err
		}
		t.console.emit(api.Event{Type: api.EventNews, Agent: t.name, News: out.News})
	case out.Record != nil:
		return t.keep(*out.Record)
	case out.Requests != nil:
		return t.serve(ctx, out.Requests)
	case out.Done != nil:
		if !slices.Contains([]wire.Stop{wire.StopDone, wire.StopLimit, wire.StopInterrupted, wire.StopFailed}, out.Done.Stop) {
			return t.agent.expel("it ended the turn in an unknown way")
		}
	}
	return nil
}

// keep appends one of the agent's own messages, which is all that it can append.
func (t *turn) keep(r wire.Record) error {
	if t.received += len(r.Body); len(r.Body) == 0 {
		return t.agent.expel("it sent an empty record")
	}
	if r.NewEpoch && t.depth == 0 {
		t.journal.newEpoch()
	}
	if r.Usage != nil {
		if r.Usage.Requests = 1; !t.spend(*r.Usage) {
			return t.agent.expel("it went past the turn's limits")
		}
		t.restarts, t.received, t.mayRequest = 0, 0, true
	}
	if err := write(t.actor, ledger.Agent, kindMessage, "", messageRecord{r.Body, r.Usage}); err != nil {
		return err
	}
	if r.Usage != nil {
		t.console.emit(api.Event{Type: api.EventUsage, Agent: t.name, Usage: r.Usage})
	}
	return nil
}

// serve answers one batch of requests.
func (t *turn) serve(ctx context.Context, requests []wire.Request) error {
	if !t.mayRequest || len(requests) > wire.MaxRequests ||
		slices.ContainsFunc(requests, func(r wire.Request) bool { return len(r.Ref) > 256 }) {
		return t.agent.expel("it asked for calls that the protocol does not allow")
	}
	t.mayRequest = false
	outcomes, err := t.batch(ctx, requests)
	for i, left := 0, t.left(); err == nil && i < len(outcomes); i, left = i+1, nil {
		err = t.agent.send(wire.AgentIn{Outcome: &outcomes[i], Left: left})
	}
	for _, name := range t.briefly {
		t.pool.Stop(name)
	}
	return err
}

// show passes on a piece of the answer. A subagent's answer is for its parent.
func (t *turn) show(event api.Event) {
	if t.depth == 0 {
		t.console.emit(event)
	}
}
