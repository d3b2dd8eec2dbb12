package sdk

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
	"unicode/utf8"

	"bulkhead/workers/sdk/wire"
)

const (
	// keptCalls is how many finished calls can still be joined.
	keptCalls = 16
	// keptProgress is how much of a call's latest progress can be picked up.
	keptProgress = 32 << 10
	// progressEvery bounds the rate of progress, whatever a tool writes.
	progressEvery = 30 * time.Millisecond
)

// calls runs each call once, apart from the stream that asked for it.
type calls struct {
	tools map[string]Tool
	dial  Dialer

	mu       sync.Mutex
	byID     map[string]*running
	finished []string
}

func newCalls(tools []Tool) *calls {
	c := &calls{tools: map[string]Tool{}, byID: map[string]*running{}}
	for _, tool := range tools {
		c.tools[tool.name] = tool
	}
	return c
}

func (c *calls) serve(ctx context.Context, stream *Stream[wire.CallOut, wire.CallIn]) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if first.Call == nil {
		return errors.New("the first message must be a call")
	}
	call, err := c.join(*first.Call)
	if err != nil {
		return err
	}
	go func() {
		if next, err := stream.Recv(); err == nil && next.Cancel {
			call.cancel()
		}
	}()
	tick := time.NewTicker(progressEvery)
	defer tick.Stop()
	for offset := first.Call.Offset; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-call.done:
			out := call.since(offset)
			out.Result = &call.result
			return stream.Send(out)
		case <-tick.C:
			if out := call.since(offset); out.Progress != "" {
				offset = out.Offset
				if err := stream.Send(out); err != nil {
					return err
				}
			}
		}
	}
}

// join returns the call with this ID, and starts it if it is new.
func (c *calls) join(call wire.Call) (*running, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.byID[call.ID]; ok {
		if known == nil {
			return nil, fmt.Errorf("call %s ran, but its result is no longer kept", call.ID)
		}
		return known, nil
	}
	tool, ok := c.tools[call.Tool]
	if !ok {
		tool, ok = c.tools[AnyOther]
	}
	if !ok {
		return nil, fmt.Errorf("this worker has no tool %q", call.Tool)
	}
	ctx, cancel := context.WithCancel(context.Background())
	r := &running{cancel: cancel, done: make(chan struct{})}
	c.byID[call.ID] = r
	go func() {
		defer cancel()
		r.result = tool.Run(ctx, Call{call, r, c.dial})
		c.retire(call.ID)
		close(r.done)
	}()
	return r, nil
}

// retire lets go of old results. Their IDs stay, so that none runs twice.
func (c *calls) retire(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished = append(c.finished, id); len(c.finished) > keptCalls {
		c.byID[c.finished[0]] = nil
		c.finished = c.finished[1:]
	}
}

type running struct {
	cancel func()
	done   chan struct{}
	result wire.Result

	mu      sync.Mutex
	tail    []byte
	written int64
}

func (r *running) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.written += int64(len(p))
	r.tail = append(r.tail, p[max(0, len(p)-keptProgress):]...)
	if extra := len(r.tail) - keptProgress; extra > 0 {
		r.tail = r.tail[:copy(r.tail, r.tail[extra:])]
	}
	return len(p), nil
}

// since returns the kept progress after offset, less a last character that is not whole yet.
func (r *running) since(offset int64) wire.CallOut {
	r.mu.Lock()
	defer r.mu.Unlock()
	fresh := r.tail[len(r.tail)-int(min(max(0, r.written-offset), int64(len(r.tail)))):]
	held := 0
	for back := 1; back < utf8.UTFMax && back <= len(fresh); back++ {
		if last := fresh[len(fresh)-back:]; utf8.RuneStart(last[0]) && !utf8.FullRune(last) {
			held = back
		}
	}
	return wire.CallOut{Progress: string(fresh[:len(fresh)-held]), Offset: r.written - int64(held)}
}
