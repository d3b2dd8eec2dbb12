// Package agent is the loop between a model and the gate. It runs as a worker
// with no files, network or key. It trusts the supervisor, and nothing that a
// model says.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"bulkhead/workers/agent/internal/auto"
	"bulkhead/workers/agent/internal/models"
	"bulkhead/workers/agent/internal/provider"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// Warm has encoding/json learn the types of a first request, while the supervisor is still busy with the workspace.
func Warm() { _, _ = json.Marshal([]any{wire.AgentIn{}, wire.AgentOut{}, record{}}) }

// Serve runs the agent for as long as its stream lasts.
func Serve(ctx context.Context, stream *sdk.Stream[wire.AgentOut, wire.AgentIn], dial sdk.Dialer) error {
	return serve(ctx, stream, dial, pace{stall: 120 * time.Second, heartbeat: 15 * time.Second, after: time.After})
}

// supervisor is the far end of the agent's stream.
type supervisor interface {
	Send(wire.AgentOut) error
	Recv() (wire.AgentIn, error)
}

// pace is the agent's sense of time.
type pace struct {
	stall, heartbeat time.Duration
	// after waits out the delay before a retry.
	after func(time.Duration) <-chan time.Time
}

// session is what outlasts a turn.
type session struct {
	link   supervisor
	inbox  <-chan wire.AgentIn
	hangUp context.CancelCauseFunc
	pace   pace
	client *provider.Client

	setup    wire.Setup
	settings settings
	// model is the one that answers, and fallenBack says that it is the fallback.
	model      wire.Model
	info       models.Info
	fallenBack bool
	// fingerprint is that of the epoch which setup and model call for.
	fingerprint string
	history     history
	// left is how the turn stood when the supervisor last said, and spent what this agent has used since.
	left  wire.Run
	spent wire.Usage
	// seasoned says that this process has begun a turn before.
	seasoned bool
	// folders holds those whose instructions this process has asked for in this epoch.
	folders map[string]bool
	// unreadable is why the session could not be rebuilt. It fails every turn.
	unreadable error
	// awaited holds the requests of this process that have no outcome yet.
	awaited map[string]bool
	// unrecorded is the usage of dropped answers, which goes with the next record.
	unrecorded wire.Usage
	// reached says that the provider has answered at least once.
	reached bool
	warned  map[string]bool
}

func serve(ctx context.Context, link supervisor, dial sdk.Dialer, pace pace) error {
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	first, err := link.Recv()
	if err != nil {
		return ignoreEOF(err)
	}
	if first.Setup == nil {
		return errors.New("the agent's first message was not its setup")
	}
	s := &session{
		link: link, inbox: listen(ctx, link, hangUp), hangUp: hangUp, pace: pace, client: provider.NewClient(dial, pace.stall),
		history: history{taken: map[string]bool{}}, awaited: map[string]bool{}, warned: map[string]bool{}, folders: map[string]bool{},
	}
	s.adopt(*first.Setup)
	defer s.client.Close()
	for {
		select {
		case <-ctx.Done():
			return ignoreEOF(context.Cause(ctx))
		case in := <-s.inbox:
			if in.Run != nil {
				done := (&turn{session: s}).run(ctx, *in.Run)
				s.send(wire.AgentOut{Done: &done})
			} else {
				s.absorb(in)
			}
		}
	}
}

func listen(ctx context.Context, link supervisor, hangUp context.CancelCauseFunc) <-chan wire.AgentIn {
	inbox := make(chan wire.AgentIn)
	go func() {
		for {
			in, err := link.Recv()
			if err != nil {
				hangUp(err)
				return
			}
			select {
			case inbox <- in:
			case <-ctx.Done():
				return
			}
		}
	}()
	return inbox
}

// absorb adds to the history, whether it is being replayed or made.
func (s *session) absorb(in wire.AgentIn) {
	if in.Left != nil {
		s.left, s.spent = *in.Left, wire.Usage{}
	}
	switch {
	case in.Setup != nil:
		s.adopt(*in.Setup)
	case len(in.Past) > 0:
		s.catchUp(in.Past)
	case in.Prompt != nil:
		s.history.addPrompt(*in.Prompt, in.Attached)
	case in.Outcome != nil:
		if s.awaited[in.Outcome.Ref] {
			s.settings.servers.Learn(*in.Outcome)
		}
		delete(s.awaited, in.Outcome.Ref)
		s.history.addOutcome(*in.Outcome)
		if in.Outcome.Ref == auto.Instructions && in.Outcome.IsError {
			clear(s.folders)
		}
	case in.Message != nil && s.unreadable == nil:
		var stored record
		if stored, s.unreadable = decodeRecord(in.Message); s.unreadable == nil {
			s.history.apply(stored)
		}
	}
}

// record adds to the history, and has the ledger keep it.
func (s *session) record(r record, usage *wire.Usage) {
	r.Version = recordVersion
	if s.history.apply(r); r.Epoch != nil {
		clear(s.folders)
	}
	s.send(wire.AgentOut{Record: &wire.Record{Body: r.encode(), NewEpoch: r.Epoch != nil, Usage: usage}})
}

// send ends the session if it fails, since nobody is left to tell.
func (s *session) send(out wire.AgentOut) {
	if err := s.link.Send(out); err != nil {
		s.hangUp(err)
	}
}

func (s *session) warnOnce(topic, warning string) {
	if !s.warned[topic] {
		s.warned[topic] = true
		s.send(wire.AgentOut{Warning: warning})
	}
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
