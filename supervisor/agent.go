package supervisor

import (
	"context"
	"errors"
	"time"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/workers/catalog/spec"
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

// rebuildAgent starts an agent, gives it the gateway, and tells it the session so far.
func (s *session) rebuildAgent(ctx context.Context) error {
	worker, err := s.pool.Get(ctx, s.plan(policy.Agent()))
	if err != nil {
		return err
	}
	s.agent = &agent{Worker: worker}
	if s.agent.stream, err = worker.Agent(context.WithoutCancel(ctx)); err != nil {
		return agentFailure{worker.Fail(err)}
	}
	go func() { _ = s.gateway.Serve(worker.Channels()) }() // it ends with the worker
	if err := s.agent.send(wire.AgentIn{Setup: s.agentSetup()}); err != nil {
		return err
	}
	var past []byte
	err = s.ledger.Replay(func(r ledger.Record) error {
		line, err := replay(r)
		if err == nil && len(past)+len(line) > replayBatch {
			err, past = s.agent.send(wire.AgentIn{Past: past}), past[:0]
		}
		past = append(append(past, line...), '\n')
		return err
	})
	return errors.Join(err, s.agent.send(wire.AgentIn{Past: past}))
}

func (s *session) agentSetup() *wire.Setup {
	setup := &wire.Setup{
		Session: string(s.id), Model: s.model, Workspace: s.facts().Workspace, OS: s.facts().OS,
		Date: time.Now().Format(time.DateOnly), Git: s.project.Git, Sandboxed: s.facts().Isolation.Strength != sandbox.None,
		Instructions: s.settings.Vault.Redact(s.project.Instructions),
	}
	for _, tool := range spec.Tools() {
		setup.Tools = append(setup.Tools, wire.ToolSpec{Name: tool.Name, Description: tool.Description, Schema: tool.Schema})
	}
	return setup
}
