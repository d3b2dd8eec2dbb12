package pool

import (
	"context"
	"errors"
	"io"
	"time"

	"bulkhead/workers/sdk/wire"
)

const (
	// grace is how long a worker has to end a cancelled call before it is killed.
	grace = 3 * time.Second
	// progressRate is how many bytes of progress a call may send in a second.
	progressRate = 4 << 20
	// messageCost is what each message counts for, however small.
	messageCost = 1 << 10
)

// Run makes one call. When ctx ends the call is cancelled, and the worker still
// gives its result or dies. After an error the worker is gone, and nobody knows
// how far the call got.
func (w *Worker) Run(ctx context.Context, call wire.Call, progress func(string)) (wire.Result, error) {
	open, finish := context.WithCancel(w.life)
	defer finish()
	defer context.AfterFunc(ctx, func() { w.KillUnless(open.Done(), grace) })()
	stream, err := w.Call(open)
	if err != nil {
		return wire.Result{}, w.Fail(err)
	}
	// EOF says only that the worker has already ended the stream, and Recv says how.
	if err := stream.Send(wire.CallIn{Call: &call}); err != nil && !errors.Is(err, io.EOF) {
		return wire.Result{}, w.Fail(err)
	}
	defer context.AfterFunc(ctx, func() { _ = stream.Send(wire.CallIn{Cancel: true}) })()

	for began, sent := time.Now(), 0; ; {
		out, err := stream.Recv()
		if err != nil {
			return wire.Result{}, w.Fail(err)
		}
		if sent += messageCost + len(out.Progress); float64(sent) > progressRate*(1+time.Since(began).Seconds()) {
			flood := errors.New("it flooded its stream")
			w.Kill(flood)
			return wire.Result{}, w.Fail(flood)
		}
		if out.Progress != "" {
			progress(out.Progress)
		}
		if out.Result != nil {
			return *out.Result, nil
		}
	}
}

// KillUnless waits for done, and kills the worker if that takes too long.
func (w *Worker) KillUnless(done <-chan struct{}, within time.Duration) {
	patience, cancel := w.plan.Remote.Within(context.Background(), within, nil)
	defer cancel()
	select {
	case <-done:
	case <-patience.Done():
		w.Kill(errSilent)
	}
}
