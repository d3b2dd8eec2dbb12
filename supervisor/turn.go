package supervisor

import (
	"context"
	"errors"
	"slices"
	"time"

	"bulkhead/supervisor/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/rules"
	"bulkhead/workers/sdk/wire"
)

// The agent parses what a model says, so it may be hostile. These bound a turn.
const (
	// maxRestarts is how often the agent is rebuilt without an answer in between.
	maxRestarts = 3
	// maxAgentBytes is how much it may send for each answer, each message counting messageCost more.
	maxAgentBytes = 64 << 20
	messageCost   = 128
	// spareRequests is how many model requests it gets for retries, beyond one for each answer.
	spareRequests = 30
	// interruptGrace is how long it has to end an interrupted turn.
	interruptGrace = 2 * time.Second
)

// turn is one prompt and all that follows from it.
type turn struct {
	*session
	usage wire.Usage
	// lapsing has the rules that end with the turn.
	lapsing []rules.Rule

	// These count from the model's latest answer.
	restarts, received int
	// mayRequest says that this answer has not yet asked for calls.
	mayRequest bool
}

func (s *session) turn(ctx context.Context, prompt string, attached []wire.Attached) api.Done {
	t := &turn{session: s}
	s.refused.Store(0)
	s.beginChanges(prompt)
	s.gateway.Allow(2*s.settings.MaxTurns + spareRequests)
	ended, err := t.converse(ctx, promptRecord{s.settings.Vault.Redact(prompt), attached})
	s.gateway.Allow(0)
	s.warden.first.Wait() // its warnings belong to this turn
	if err != nil {
		// What the agent holds may now differ from the ledger, which is the truth.
		if s.agent != nil {
			s.agent.Kill(err)
		}
		ended = wire.Done{Stop: wire.StopFailed, Reason: err.Error()}
		if ctx.Err() != nil {
			ended = wire.Done{Stop: wire.StopInterrupted, Reason: "interrupted"}
		}
	}
	done := api.Done{Done: ended, Usage: t.usage, Refused: int(t.refused.Load()), Changes: s.endChanges(context.WithoutCancel(ctx))}
	if err := errors.Join(t.lapse(context.WithoutCancel(ctx)), record(s.site, ledger.Supervisor, kindDone, "", done), s.ledger.Sync()); err != nil {
		done.Stop, done.Reason = wire.StopFailed, err.Error()
	}
	return done
}

// converse sees the turn through, with as many agents as it takes.
func (t *turn) converse(ctx context.Context, prompt promptRecord) (wire.Done, error) {
	if err := record(t.site, ledger.User, kindPrompt, "", prompt); err != nil {
		return wire.Done{}, err
	}
	if t.agent != nil && !t.agent.Dead() {
		_ = t.agent.send(wire.AgentIn{Prompt: &prompt.Text, Attached: prompt.Attached}) // failing, it is rebuilt from the ledger
	}
	for {
		done, err := t.attempt(ctx)
		if t.restarts++; !errors.As(err, &agentFailure{}) || ctx.Err() != nil || t.restarts > maxRestarts {
			return done, err
		}
		t.received, t.mayRequest = 0, false
		t.console.emit(api.Event{Type: api.EventRetry, Retry: &wire.Retry{Reason: err.Error() + "; rebuilding it from the ledger", Attempt: t.restarts}})
	}
}

// attempt runs the turn on one agent, until that is done or dead.
func (t *turn) attempt(ctx context.Context) (wire.Done, error) {
	if t.agent == nil || t.agent.Dead() {
		if err := t.rebuildAgent(ctx); err != nil {
			return wire.Done{}, err
		}
	}
	agent := t.agent
	run := wire.Run{MaxRequests: t.settings.MaxTurns - t.usage.Requests}
	if limit := t.settings.MaxCost; limit > 0 {
		if run.MaxCost = limit - t.usage.Cost; run.MaxCost <= 0 {
			return wire.Done{Stop: wire.StopLimit, Reason: "the limit of --max-cost was reached"}, nil
		}
	}
	if err := agent.send(wire.AgentIn{Run: &run}); err != nil {
		return wire.Done{}, err
	}
	over := make(chan struct{})
	defer close(over)
	defer context.AfterFunc(ctx, func() {
		go func() { _ = agent.stream.Send(wire.AgentIn{Interrupt: true}) }()
		agent.KillUnless(over, interruptGrace)
	})()
	for {
		out, err := agent.receive()
		if err == nil {
			err = t.obey(ctx, out)
		}
		if err != nil {
			return wire.Done{}, err
		}
		if out.Done != nil {
			return *out.Done, nil
		}
	}
}

// obey is all that the agent may ask for.
func (t *turn) obey(ctx context.Context, out wire.AgentOut) error {
	t.received += messageCost + len(out.Text) + len(out.Reasoning) + len(out.Warning)
	if t.received > maxAgentBytes {
		return t.agent.expel("it flooded its stream")
	}
	switch {
	case out.Text != "":
		t.console.emit(api.Event{Type: api.EventText, Text: out.Text})
	case out.Reasoning != "":
		t.console.emit(api.Event{Type: api.EventReasoning, Text: out.Reasoning})
	case out.Warning != "":
		// Its words must not pass for the supervisor's.
		t.console.warn("agent: " + out.Warning)
	case out.Retry != nil:
		t.received += len(out.Retry.Reason)
		t.console.emit(api.Event{Type: api.EventRetry, Retry: out.Retry})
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
	if r.NewEpoch {
		t.journal.newEpoch()
	}
	if r.Usage != nil {
		if t.usage.Requests >= t.settings.MaxTurns || r.Usage.Cost < 0 || r.Usage.Cost > 1e9 {
			return t.agent.expel("it went past the turn's limits")
		}
		r.Usage.Requests = 1
		t.usage.Add(*r.Usage)
		t.restarts, t.received, t.mayRequest = 0, 0, true
	}
	if err := record(t.site, ledger.Agent, kindMessage, "", messageRecord{r.Body, r.Usage}); err != nil {
		return err
	}
	if r.Usage != nil {
		t.console.emit(api.Event{Type: api.EventUsage, Usage: r.Usage})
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
	for i := 0; err == nil && i < len(outcomes); i++ {
		err = t.agent.send(wire.AgentIn{Outcome: &outcomes[i]})
	}
	return err
}
