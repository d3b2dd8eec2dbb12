package supervisor

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"bulkhead/policy"
	"bulkhead/sandbox/terms"
	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/workers/sdk/link"
	"bulkhead/workers/sdk/wire"
)

// agentSilence is how long the agent may say nothing while a turn waits for it.
const agentSilence = 90 * time.Second

// replayBatch is about how many bytes of history go to the agent in one message.
const replayBatch = 256 << 10

// agent is the agent's worker, holding the session's history.
type agent struct {
	*pool.Worker
	stream *link.Stream[wire.AgentIn, wire.AgentOut]
}

// agentFailure is the agent's death, which a fresh agent may survive.
type agentFailure struct{ error }

// patiently runs one step on the agent's stream, and kills an agent that holds it up.
func (a *agent) patiently(step func() error) error {
	defer time.AfterFunc(agentSilence, func() { a.Kill(errors.New("it stopped answering")) }).Stop()
	if err := step(); err != nil {
		return agentFailure{a.Fail(err)}
	}
	return nil
}

func (a *agent) send(in wire.AgentIn) error {
	return a.patiently(func() error { return a.stream.Send(in) })
}

func (a *agent) receive() (out wire.AgentOut, err error) {
	err = a.patiently(func() (err error) {
		out, err = a.stream.Recv()
		return err
	})
	return out, err
}

// expel kills an agent that broke the protocol, and so ends the turn: whatever
// took it over would take over the next one too.
func (a *agent) expel(why string) error {
	cause := errors.New(why)
	a.Kill(cause)
	return a.Fail(cause)
}

// rebuildAgent starts an agent, and tells it its conversation so far.
func (a *actor) rebuildAgent(ctx context.Context) error {
	if err := a.startAgent(ctx); err != nil {
		return err
	}
	return a.remind()
}

// startAgent starts an agent that knows nothing yet, and gives it the gateway.
func (a *actor) startAgent(ctx context.Context) error {
	plan := a.home.plan(policy.Agent())
	plan.Name = a.workerName()
	worker, err := a.home.pool.Get(ctx, plan)
	if err != nil {
		return err
	}
	a.agent = &agent{Worker: worker}
	if a.agent.stream, err = worker.Agent(context.WithoutCancel(ctx)); err != nil {
		return agentFailure{worker.Fail(err)}
	}
	go egress.Serve(worker.Channels(), a.log, a.gateway.ServeHTTP)
	return a.agent.send(wire.AgentIn{Setup: a.agentSetup()})
}

func (a *actor) workerName() string { return strings.TrimSuffix(policy.Agent().Worker+"-"+a.name, "-") }

// remind tells a new agent all that the ledger has of its conversation.
func (a *actor) remind() error {
	var past []byte
	err := a.ledger.Replay(func(r ledger.Record) (err error) {
		if r.Agent != cmp.Or(a.name, mainAgent) {
			return nil
		}
		line := replay(r)
		if len(past)+len(line) > replayBatch {
			err, past = a.agent.send(wire.AgentIn{Past: past}), past[:0]
		}
		past = append(past, line...)
		return err
	})
	return errors.Join(err, a.agent.send(wire.AgentIn{Past: past}))
}

func (a *actor) agentSetup() *wire.Setup {
	facts, secrets := a.facts(), a.settings.Vault
	setup := &wire.Setup{
		Session: string(a.id), Model: a.model, Fallback: a.fallback, Tools: a.tools(), Workspace: facts.Workspace, OS: facts.OS,
		Date: time.Now().Format(time.DateOnly), Git: a.project.Git, Sandboxed: facts.Isolation.Strength != terms.None,
		Instructions: secrets.Redact(a.project.Instructions), Briefing: secrets.RedactJSON(a.project.Briefing), Memory: secrets.Redact(a.memory()),
		Settings: a.latest.Given("context_window", "finish_check", "diagnostics", "lsp"),
	}
	if a.depth > 0 {
		setup.Role = &a.role
	}
	return setup
}
