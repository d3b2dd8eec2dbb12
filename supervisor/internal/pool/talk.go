package pool

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"

	"bulkhead/workers/sdk/link"
	"bulkhead/workers/sdk/wire"
)

// Talk is a lasting exchange of questions Q and answers A, as JSON Lines on one of a
// worker's pipes. It is cheaper than a call, and lets the worker send a notice unasked.
type Talk[Q, A any] struct {
	worker  *Worker
	pipe    *link.Pipe
	answers chan A
	noticed atomic.Bool
}

// NewTalk opens the pipe. The worker ends with it.
func NewTalk[Q, A, S any](w *Worker, name string, args S, isNotice func(A) bool) (*Talk[Q, A], error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return nil, err
	}
	t := &Talk[Q, A]{worker: w, answers: make(chan A, 1)}
	if t.pipe, err = w.Pipe(w.life, link.PipeStart{Name: name, Args: encoded}); err != nil {
		return nil, w.Fail(err)
	}
	go func() {
		lines := bufio.NewScanner(t.pipe)
		lines.Buffer(nil, wire.MaxMessage)
		for lines.Scan() {
			var answer A
			if json.Unmarshal(lines.Bytes(), &answer) != nil || len(t.answers) > 0 && !isNotice(answer) {
				break
			}
			if notice := isNotice(answer); t.noticed.Swap(notice) && notice {
				break
			} else if !notice {
				t.answers <- answer
			}
		}
		w.Kill(errors.Join(errProtocol, lines.Err()))
	}()
	return t, nil
}

// Quiet reports whether the worker lives, and has sent no notice since its latest answer.
func (t *Talk[Q, A]) Quiet() bool { return !t.noticed.Load() && !t.worker.Dead() }

// Ask asks one question at a time. If ctx ends first, so does the worker.
func (t *Talk[Q, A]) Ask(ctx context.Context, question Q) (answer A, err error) {
	defer context.AfterFunc(ctx, func() { t.worker.Kill(errSilent) })()
	if err := json.NewEncoder(t.pipe).Encode(question); err != nil {
		return answer, t.worker.Fail(err)
	}
	select {
	case answer = <-t.answers:
		return answer, nil
	case <-t.worker.life.Done():
		return answer, t.worker.Fail(errEnded)
	}
}
