package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"

	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/vault"
)

// console is the way to the user: events out, and answers back.
type console struct {
	redact func([]byte) []byte

	writing sync.Mutex
	out     io.Writer

	mu sync.Mutex
	// open holds the approvals that wait for an answer, by call.
	open map[string]chan api.Answer
}

func newConsole(out io.Writer) *console {
	return &console{out: out, open: map[string]chan api.Answer{}, redact: func(line []byte) []byte { return line }}
}

// emit sends an event. If the console is gone its requests end too, and that
// is what stops the supervisor.
func (c *console) emit(event api.Event) {
	line, err := ledger.Marshal(event)
	if err != nil {
		c.warn("an event was lost: " + err.Error())
		return
	}
	if event.Exec == nil || event.Exec.Hints != nil { // output was redacted before it became base64
		line = c.redact(line)
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = c.out.Write(append(line, '\n'))
}

func (c *console) warn(texts ...string) {
	for _, text := range texts {
		c.emit(api.Event{Type: api.EventWarning, Text: text})
	}
}

func (c *console) fail(err error) {
	fault, _ := errors.AsType[*api.Error](err)
	c.emit(api.Event{Type: api.EventError, Error: &api.Error{Message: err.Error(), Usage: fault != nil && fault.Usage}})
}

// reply ends a request with its event, unless it failed.
func (c *console) reply(event api.Event, err error) {
	if err != nil {
		c.fail(err)
	} else {
		c.emit(event)
	}
}

// ask shows a call and waits for its answer. It fails if ctx ends first.
func (c *console) ask(ctx context.Context, call api.Call, approval api.Approval) (api.Answer, error) {
	answered := make(chan api.Answer, 1)
	c.mu.Lock()
	c.open[call.ID] = answered
	c.mu.Unlock()
	c.emit(api.Event{Type: api.EventApproval, Call: &call, Approval: &approval})
	select {
	case answer := <-answered:
		return answer, nil
	case <-ctx.Done():
		c.take(call.ID)
		return api.Answer{}, ctx.Err()
	}
}

// answer settles an open approval. One that came too late is dropped.
func (c *console) answer(answer api.Answer) error {
	if !slices.Contains([]api.Choice{api.Once, api.Session, api.Always, api.No}, answer.Choice) {
		return fmt.Errorf("%q is not an answer", answer.Choice)
	}
	if waiting := c.take(answer.Call); waiting != nil {
		waiting <- answer
	}
	return nil
}

func (c *console) take(call string) chan api.Answer {
	c.mu.Lock()
	defer c.mu.Unlock()
	waiting := c.open[call]
	delete(c.open, call)
	return waiting
}

// debugLog writes logs with every known secret redacted, and control characters quoted.
func debugLog(to io.Writer, secrets *vault.Vault) *slog.Logger {
	return slog.New(slog.NewTextHandler(to, &slog.HandlerOptions{
		Level: slog.LevelDebug,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if attr.Key == slog.TimeKey {
				return attr
			}
			return slog.String(attr.Key, secrets.Redact(attr.Value.String()))
		},
	}))
}
