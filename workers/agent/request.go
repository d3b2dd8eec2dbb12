package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"bulkhead/workers/agent/internal/guard"
	"bulkhead/workers/agent/internal/provider"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

var errInterrupted = errors.New("the turn was interrupted")

// question is one thing to ask the model.
type question struct {
	// request is called for each attempt, since the model may have changed.
	request  func() (*provider.Transcript, error)
	patience guard.Patience
	// aside says that it is no part of the conversation, so that the user does not see its answer.
	aside bool
}

// stream asks for the model's next answer, and records it if it comes whole.
func (t *turn) stream(ctx context.Context) state {
	q := question{request: t.prepare}
	if t.history.turn.recalled {
		q.patience = guard.AfterAnswer
	}
	reply, err := t.ask(ctx, q)
	if tooLong(err) {
		return t.overflowed(err)
	} else if err != nil {
		return t.fail(err)
	}
	if reply.Answer.Stop != provider.OutOfRoom {
		t.overflows = 0
	}
	usage := t.bill()
	t.record(record{Answer: &reply.Answer, Counted: counted(reply.Usage)}, usage)
	t.checkPriced(!usage.Unpriced)
	return t.dispatch(reply.Answer.Calls())
}

// prepare begins an epoch if one is due, tells the model what has changed, and returns the request to make.
func (t *turn) prepare() (*provider.Transcript, error) {
	h := &t.history
	if h.epoch == nil || h.epoch.Fingerprint != t.fingerprint || h.overloaded() {
		opening := record{Version: recordVersion, Epoch: newEpoch(t.inUse())}
		if err := opening.check(); err != nil {
			return nil, err
		}
		t.record(opening, nil)
	}
	t.brief()
	if t.model.Provider != "openrouter" { // which states each request's cost
		t.checkPriced(t.info.Price != nil)
	}
	return h.request(t.info)
}

// aside asks a question of its own, with no tools and no history.
func (t *turn) aside(ctx context.Context, patience guard.Patience, system, text string) (string, error) {
	reply, err := t.ask(ctx, question{aside: true, patience: patience, request: func() (*provider.Transcript, error) {
		request, err := provider.NewTranscript(provider.Config{Model: t.model, Info: t.info, System: system})
		if err == nil {
			request.AddPrompt(text)
		}
		return request, err
	}})
	switch {
	case err != nil:
		return "", err
	case reply.Answer.Stop == provider.Refused:
		return "", errors.New("the model refused to answer")
	case reply.Answer.Stop == provider.OutOfRoom:
		return "", &provider.Failure{Reason: provider.Overflow, TooLong: true}
	}
	return reply.Answer.Text(), nil
}

// ask sees one question through its retries, and to the fallback model if it comes to that.
func (t *turn) ask(ctx context.Context, q question) (provider.Reply, error) {
	for tries := (retries{}); ; {
		reply, err := t.attempt(ctx, q)
		failure, failed := errors.AsType[*provider.Failure](err)
		if !failed || failure.TooLong {
			return reply, err
		}
		if !q.aside && !reply.Started && t.withoutImages(failure) {
			continue
		}
		spare := t.setup.Fallback != nil && !t.fallenBack
		delay, err := tries.next(failure, reply.Started, t.reached)
		if err == nil && (!q.patience.Allows(tries.made, delay) || spare && !guard.BeforeFallback.Allows(tries.made, delay)) {
			err = failure
		}
		reason := firstLine(failure.Reason)
		switch {
		case err == nil:
			t.send(wire.AgentOut{Retry: &wire.Retry{Reason: reason, Attempt: tries.made, DelayMS: delay.Milliseconds()}})
			if !attend(ctx, t, t.pace.after(delay)) {
				return reply, errInterrupted
			}
		case spare:
			if reply.Started { // its pieces are withdrawn
				t.send(wire.AgentOut{Retry: &wire.Retry{Reason: reason, Attempt: max(tries.made, 1)}})
			}
			tries, t.mainFailure = retries{}, t.model.ID+" failed: "+reason
			t.use(true)
			t.tell(relayed.News{Fallback: t.model.ID + ", since " + t.mainFailure})
		case t.fallenBack:
			return reply, fmt.Errorf("%w\nThat was the fallback model. Before it, %s", err, t.mainFailure)
		default:
			return reply, err
		}
	}
}

// attempt makes one request.
func (t *turn) attempt(ctx context.Context, q question) (provider.Reply, error) {
	request, err := q.request()
	if err != nil {
		return provider.Reply{}, err
	}
	host := wire.GatewayHost
	if t.fallenBack {
		host = wire.FallbackHost
	}
	asking, cancel := context.WithCancel(ctx)
	defer cancel()
	var reply provider.Reply
	var failure *provider.Failure
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		reply, failure = t.client.Ask(asking, host, request, func(text, reasoning string) {
			if !q.aside {
				t.send(wire.AgentOut{Text: text, Reasoning: reasoning})
			}
		})
	}()
	whole := attend(ctx, t, ended)
	cancel()
	<-ended // no piece may follow Done

	t.reached = t.reached || reply.Reached
	t.charge(reply.Usage)
	switch {
	case !whole:
		return reply, errInterrupted
	case failure != nil:
		return reply, failure
	}
	t.checkWindow(request.Size(), reply.Usage)
	return reply, nil
}

func tooLong(err error) bool {
	failure, failed := errors.AsType[*provider.Failure](err)
	return failed && failure.TooLong
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
