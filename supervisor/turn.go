package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"bulkhead/supervisor/internal/api"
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

// maxObjections is how often hooks can send the model back in one turn.
const maxObjections = 2

// turn is one actor's part in a prompt and all that follows from it.
type turn struct {
	*actor
	*tally
	order json.RawMessage
	alone bool
	// lapsing has the rules that end with the turn.
	lapsing []rules.Rule

	// These count from the model's latest answer.
	restarts, received int
	// mayRequest says that this answer has not yet asked for calls.
	mayRequest bool
}

// tally is what a turn's agents have spent between them.
type tally struct {
	counting  sync.Mutex
	usage     wire.Usage
	subagents atomic.Int64
}

// turn has a prompt, an order or both; or in a bare session, calls.
func (a *actor) turn(ctx context.Context, prompt *promptRecord, order json.RawMessage, calls []wire.Request) api.Done {
	t := &turn{actor: a, tally: &tally{}, order: order, alone: prompt == nil}
	a.refused.Store(0)
	a.home.beginChanges(cmp.Or(prompt, &promptRecord{}).Text)
	a.checkpoints = a.home.checkpoints
	outcomes, err := t.batch(ctx, calls)
	ended := wire.Done{Stop: wire.StopDone}
	if !a.bare {
		a.gateway.Allow(2*a.latest.MaxTurns + spareRequests)
		ended, err = t.lead(ctx, prompt)
		a.gateway.Allow(0)
	}
	a.warden.first.Wait() // its warnings belong to this turn
	if err != nil {
		// What the agent holds may now differ from the ledger, which is the truth.
		if a.agent != nil {
			a.agent.Kill(err)
		}
		ended = wire.Done{Stop: wire.StopFailed, Reason: err.Error()}
		if ctx.Err() != nil {
			ended = wire.Done{Stop: wire.StopInterrupted, Reason: "interrupted"}
		}
	}
	ctx = context.WithoutCancel(ctx)
	done := api.Done{Done: ended, Usage: t.usage, Refused: int(t.refused.Load()), Changes: cmp.Or(a.home.endChanges(ctx), a.endChanges(ctx))}
	err = t.lapse(ctx)
	if err := errors.Join(err, record(a.site, ledger.Supervisor, kindDone, "", done), a.ledger.Sync()); err != nil {
		done.Stop, done.Reason = wire.StopFailed, err.Error()
	}
	done.Outcomes = outcomes
	return done
}

// lead is converse with the user's order and hooks.
func (t *turn) lead(ctx context.Context, prompt *promptRecord) (wire.Done, error) {
	if t.greeted(); t.settings.Extensions != nil && t.agent != nil {
		_ = t.agent.send(wire.AgentIn{Setup: t.agentSetup()}) // there may be new tools; failing, it is rebuilt
	}
	if t.order != nil {
		if err := record(t.site, ledger.User, kindOrder, "", t.order); err != nil {
			return wire.Done{}, err
		}
	}
	if prompt == nil {
		return t.converse(ctx, ledger.User, nil)
	}
	added, objection := t.hooks(ctx, wire.BeforeTurn, nil, wire.HookRun{Text: prompt.Text})
	if objection != nil {
		return wire.Done{}, fmt.Errorf("the prompt was not sent: %w", objection)
	}
	t.pending += added
	for round := 0; ; round++ {
		done, err := t.converse(ctx, ledger.User, prompt)
		if prompt, t.order, t.pending = nil, nil, ""; err != nil || done.Stop != wire.StopDone {
			return done, err
		}
		if t.pending, objection = t.hooks(ctx, wire.AfterTurn, nil, wire.HookRun{Text: done.Text}); objection == nil {
			return done, nil
		} else if round == maxObjections {
			done.Unverified = append(done.Unverified, objection.Error())
			return done, nil
		}
		t.console.warn(objection.Error() + "\nThe model is sent back.")
		t.pending += "\n" + objection.Error()
	}
}

// converse sees the turn through, with as many agents as it takes.
func (t *turn) converse(ctx context.Context, author ledger.Author, prompt *promptRecord) (wire.Done, error) {
	if prompt != nil {
		if err := write(t.actor, author, kindPrompt, "", prompt); err != nil {
			return wire.Done{}, err
		}
		if t.agent != nil && !t.agent.Dead() {
			_ = t.agent.send(wire.AgentIn{Prompt: &prompt.Text, Attached: prompt.Attached}) // failing, it is rebuilt from the ledger
		}
	}
	for {
		done, err := t.attempt(ctx)
		if t.restarts++; !errors.As(err, &agentFailure{}) || ctx.Err() != nil || t.restarts > maxRestarts {
			return done, err
		}
		t.received, t.mayRequest = 0, false
		t.show(api.Event{Type: api.EventRetry, Retry: &wire.Retry{Reason: err.Error() + "; rebuilding it from the ledger", Attempt: t.restarts}})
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
	run := t.left()
	if run.MaxCost < 0 {
		return wire.Done{Stop: wire.StopLimit, Reason: "the turn reached the cost limit of " + cmp.Or(run.CostBy, "--max-cost")}, nil
	}
	run.Order, run.Alone, run.Context = t.order, t.alone, t.pending
	if err := agent.send(wire.AgentIn{Run: run}); err != nil {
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

// left is how the turn stands, for an agent.
func (t *turn) left() *wire.Run {
	t.counting.Lock()
	defer t.counting.Unlock()
	run := &wire.Run{MaxRequests: t.latest.MaxTurns - t.usage.Requests, RequestsBy: t.latest.Managed.RequestsBy, Mode: string(*t.mode.Load()), Board: *t.board.Load()}
	if limit := t.latest.MaxCost; limit > 0 {
		run.MaxCost, run.CostBy = cmp.Or(limit-t.usage.Cost, -1), t.latest.Managed.CostBy
	}
	return run
}

// spend counts one answer, and reports whether the limits allow for it. Each subagent may have asked before it heard of the others.
func (t *turn) spend(usage wire.Usage) bool {
	t.counting.Lock()
	defer t.counting.Unlock()
	if t.usage.Requests >= t.latest.MaxTurns+int(t.subagents.Load()) || usage.Cost < 0 || usage.Cost > 1e9 {
		return false
	}
	t.usage.Add(usage)
	return true
}
