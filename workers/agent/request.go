package agent

import (
	"context"
	"fmt"
	"strings"
	"time"

	"bulkhead/workers/agent/internal/provider"
	"bulkhead/workers/sdk/wire"
)

// stream makes one model request, and records its answer if that comes whole.
func (t *turn) stream(ctx context.Context, heartbeat <-chan time.Time) state {
	transcript, err := t.prepare()
	if err != nil {
		return t.finish(wire.StopFailed, err.Error())
	}
	asking, cancel := context.WithCancel(ctx)
	defer cancel()
	var reply provider.Reply
	var failure *provider.Failure
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		reply, failure = t.client.Ask(asking, transcript, func(text, reasoning string) {
			t.send(wire.AgentOut{Text: text, Reasoning: reasoning})
		})
	}()
	whole := attend(ctx, t.session, heartbeat, ended)
	cancel()
	<-ended // no piece may follow Done

	t.reached = t.reached || reply.Reached
	t.charge(reply.Usage)
	switch {
	case !whole:
		return t.interrupted()
	case failure != nil && !reply.Started && t.withoutImages(failure):
		return streaming
	case failure != nil:
		return t.retry(failure, reply.Started)
	}
	t.checkWindow(transcript.Size(), reply.Usage)
	return t.accept(reply.Answer)
}

// prepare begins an epoch if one is due, and returns the request to make.
func (t *turn) prepare() (*provider.Transcript, error) {
	if t.history.epoch == nil || t.history.epoch.Fingerprint != t.fingerprint {
		opening := record{Version: recordVersion, Epoch: newEpoch(t.setup)}
		if err := opening.check(); err != nil {
			return nil, err
		}
		if err := t.record(opening, nil); err != nil {
			return nil, err
		}
	}
	if t.setup.Model.Provider != "openrouter" { // which states each request's cost
		t.checkPriced(t.info.Price != nil)
	}
	return t.history.request(t.info)
}

func (t *turn) accept(answer provider.Answer) state {
	t.retries = retries{}
	t.spent.Requests++
	usage := t.unrecorded
	usage.Requests, t.unrecorded = 1, wire.Usage{}
	usage.Window = int64(t.info.Context)
	usage.Unpriced = usage.Unpriced || t.info.Price == nil && usage.Cost == 0
	if err := t.record(record{Answer: &answer}, &usage); err != nil {
		return t.finish(wire.StopFailed, err.Error())
	}
	t.checkPriced(!usage.Unpriced)
	return t.dispatch(answer.Calls())
}

func (t *turn) record(r record, usage *wire.Usage) error {
	t.history.apply(r)
	body, err := r.encode()
	if err != nil {
		return fmt.Errorf("cannot record the conversation: %w", err)
	}
	t.send(wire.AgentOut{Record: &wire.Record{Body: body, NewEpoch: r.Epoch != nil, Usage: usage}})
	return nil
}

func (t *turn) retry(failure *provider.Failure, started bool) state {
	var err error
	if t.delay, err = t.retries.next(failure, started, t.reached); err != nil {
		return t.finish(wire.StopFailed, err.Error())
	}
	reason, _, _ := strings.Cut(failure.Reason, "\n")
	t.send(wire.AgentOut{Retry: &wire.Retry{Reason: reason, Attempt: t.retries.made, DelayMS: t.delay.Milliseconds()}})
	return backingOff
}
