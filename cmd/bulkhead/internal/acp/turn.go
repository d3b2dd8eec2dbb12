package acp

import (
	"cmp"
	"context"
	"errors"
	"time"

	proto "github.com/coder/acp-go-sdk"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// interruptPatience is how long a cancelled prompt waits for its turn's end, which a link that is down holds up.
const interruptPatience = 5 * time.Second

// turn is the supervisor's, from the request to its end.
type turn struct {
	// begun says that the supervisor has taken it.
	begun bool
	news  []relayed.News
	done  api.Done
	err   error
	over  chan struct{}
}

// hear reports whether e ends the turn.
func (t *turn) hear(e api.Event) (over bool) {
	switch e.Type {
	case api.EventDone:
		t.done = *e.Done
		return true
	case api.EventError:
		if !t.begun {
			t.err = e.Error
		}
		return !t.begun
	case api.EventNews:
		t.begun, t.news = true, append(t.news, show.NewsIn(e))
	case api.EventText, api.EventReasoning, api.EventRetry, api.EventUsage, api.EventApproval, api.EventCall:
		t.begun = true
	}
	return false
}

func (s *session) endTurn() {
	for call := range s.questions {
		s.withdraw(call)
	}
	close(s.turn.over)
	s.turn = nil
}

// Prompt answers with the turn's end. The SDK cancels an earlier prompt of the same session, which this one then waits for.
func (a *agent) Prompt(ctx context.Context, r proto.PromptRequest) (proto.PromptResponse, error) {
	s, err := a.live(ctx, r.SessionId)
	stop := wire.StopDone
	if err == nil {
		stop, err = s.prompt(ctx, r.Prompt)
	}
	response := proto.PromptResponse{StopReason: proto.StopReasonEndTurn}
	switch {
	case ctx.Err() != nil, errors.Is(err, context.Canceled), stop == wire.StopInterrupted:
		return proto.PromptResponse{StopReason: proto.StopReasonCancelled}, nil
	case err != nil:
		return response, worded(err)
	case stop == wire.StopLimit:
		response.StopReason = proto.StopReasonMaxTurnRequests
	}
	u := s.State().Usage
	response.Usage = &proto.Usage{
		InputTokens: u.InputTokens, OutputTokens: u.OutputTokens, TotalTokens: tokens(u),
		CachedReadTokens: &u.CacheReadTokens, CachedWriteTokens: &u.CacheWriteTokens, ThoughtTokens: &u.ReasoningTokens,
	}
	return response, nil
}

func (s *session) prompt(ctx context.Context, blocks []proto.ContentBlock) (wire.Stop, error) {
	said, err := readPrompt(blocks, s.wished.cwd, s.agent.Flags.Workspace == "")
	if err != nil {
		return "", err
	}
	select {
	case s.floor <- struct{}{}:
		defer func() { <-s.floor }()
	case <-ctx.Done():
		return "", context.Canceled
	}
	var earlier *turn
	s.locked(func() {
		s.prompted, earlier = true, s.turn
		for _, text := range s.held {
			s.tell(text)
		}
		s.held = nil
	})
	defer s.locked(func() {
		if s.prompted = false; s.ended() {
			s.abandonCalls()
		}
	})
	if earlier != nil {
		if err := s.await(ctx, earlier); err != nil {
			return "", err
		}
	}
	requests := []api.Request{{Prompt: &said.text}}
	if slash.Shaped(said.text) {
		requests = s.command(ctx, said)
	}
	stop := wire.StopDone
	for _, request := range requests {
		request.Attach = said.attached
		t, err := s.run(ctx, request)
		if err != nil {
			return "", err
		}
		stop = t.done.Stop
	}
	return stop, nil
}

// run sees a turn through. One that fails is an error, and one that is interrupted is not.
func (s *session) run(ctx context.Context, request api.Request) (*turn, error) {
	if ctx.Err() != nil {
		return nil, context.Canceled
	}
	t := &turn{over: make(chan struct{})}
	s.locked(func() { s.turn = t })
	s.supervisor.Send(request)
	err := s.await(ctx, t)
	if ctx.Err() != nil {
		s.supervisor.Send(api.Request{Interrupt: true})
		patience, cancel := context.WithTimeout(context.Background(), interruptPatience)
		defer cancel()
		err = s.await(patience, t)
	}
	if err != nil {
		s.locked(func() {
			if s.link.Down() {
				s.tell(s.link.Delayed())
			}
		})
		return nil, err
	} else if t.err != nil {
		return nil, t.err
	}
	s.locked(func() {
		if request.Prompt == nil {
			return
		} else if s.state.Turns++; s.state.Turns == 1 && s.state.Session.Name == "" {
			s.showTitle(*request.Prompt)
		}
	})
	if t.done.Stop == wire.StopFailed {
		return nil, errors.New(cmp.Or(t.done.Reason, "the turn failed"))
	}
	return t, nil
}

func (s *session) await(ctx context.Context, t *turn) error {
	select {
	case <-t.over:
		return nil
	case <-ctx.Done():
		return context.Canceled
	case <-s.life.Done():
		return context.Cause(s.life)
	}
}
