package mcpserve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/trail"
	"bulkhead/workers/sdk/wire"
)

const (
	// maxOpen is how many calls may wait or run.
	maxOpen = 256
	// A batch has no more calls than the gate runs at once, and only a call that is alone may be large.
	maxBatch, maxShared = 16, 64 << 10
	// maxOutput is how much of a command's latest output one notification has.
	maxOutput = 4 << 10
)

// call is one of the other agent's.
type call struct {
	wire.Request
	// wanted ends when the agent cancels the call, or has its outcome.
	wanted  context.Context
	outcome chan wire.Outcome
	// answered is the queue's own.
	answered bool

	mu     sync.Mutex
	output string
}

func (c *call) addOutput(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.output += text
	c.output = c.output[max(0, len(c.output)-maxOutput):]
}

func (c *call) takeOutput() (text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	text, c.output = c.output, ""
	return text
}

func (c *call) answer(outcome wire.Outcome) {
	if !c.answered {
		c.answered = true
		c.outcome <- outcome
	}
}

// queue turns calls that come at any time into batches, of which the supervisor takes one at a time.
// An interrupt ends a whole batch, so a call that can change anything has one to itself.
type queue struct {
	Options
	life       context.Context
	supervisor Supervisor
	session    api.SessionInfo

	places chan struct{}
	// steps are run by run, which alone touches the fields below.
	steps          chan func()
	waiting, batch []*call
	// before counts the calls of earlier batches. The gate numbers calls in order, from c1.
	before   int
	consults []chan api.Consulted
}

func newQueue(life context.Context, supervisor Supervisor, session api.SessionInfo, o Options) *queue {
	return &queue{Options: o, life: life, supervisor: supervisor, session: session, places: make(chan struct{}, maxOpen), steps: make(chan func())}
}

func (q *queue) do(step func()) {
	select {
	case q.steps <- step:
	case <-q.life.Done():
	}
}

func (q *queue) warn(text string) { q.do(func() { q.Log.Lines(q.Style.Warning(text)) }) }

// add takes a call. ctx must end once its outcome is of no more use.
func (q *queue) add(ctx context.Context, tool string, args json.RawMessage) (*call, error) {
	select {
	case q.places <- struct{}{}:
	default:
		return nil, fmt.Errorf("%d calls are waiting already, so this one did not run", maxOpen)
	}
	if string(args) == "null" {
		args = nil
	}
	c := &call{Request: wire.Request{Tool: tool, Args: string(args)}, wanted: ctx, outcome: make(chan wire.Outcome, 1)}
	q.do(func() { q.waiting = append(q.waiting, c) })
	context.AfterFunc(ctx, func() {
		<-q.places
		q.do(func() { q.drop(c) })
	})
	return c, nil
}

// drop forgets a call that has not begun, and interrupts a batch of which nothing more is wanted.
func (q *queue) drop(c *call) {
	q.waiting = slices.DeleteFunc(q.waiting, func(other *call) bool { return other == c })
	wanted := func(c *call) bool { return !c.answered && c.wanted.Err() == nil }
	unanswered := func(c *call) bool { return !c.answered }
	if slices.Contains(q.batch, c) && slices.ContainsFunc(q.batch, unanswered) && !slices.ContainsFunc(q.batch, wanted) {
		q.supervisor.Send(api.Request{Interrupt: true})
	}
}

// tools asks for the session's.
func (q *queue) tools(ctx context.Context) (tools []wire.ToolSpec, err error) {
	answer := make(chan api.Consulted, 1)
	q.do(func() {
		q.consults = append(q.consults, answer)
		q.supervisor.Send(api.Request{Consult: &api.Consult{Service: "tools"}})
	})
	select {
	case got := <-answer:
		if got.Error != "" {
			return nil, errors.New(got.Error)
		}
		return tools, json.Unmarshal(got.Data, &tools)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-q.life.Done():
		return nil, context.Cause(q.life)
	}
}

// run returns why no more calls can be served.
func (q *queue) run() error {
	for {
		select {
		case <-q.life.Done():
			return nil
		case step := <-q.steps:
			step()
		case act := <-q.Remote.Due():
			act(q.Log)
		case e, ok := <-q.supervisor.Events():
			if !ok {
				return q.supervisor.Err()
			} else if err := q.hear(e); err != nil {
				return err
			}
		}
		q.next()
	}
}

// next sends the oldest call, and those after it that may run beside it.
func (q *queue) next() {
	if q.batch != nil {
		return
	}
	q.waiting = slices.DeleteFunc(q.waiting, func(c *call) bool { return c.wanted.Err() != nil })
	if len(q.waiting) == 0 {
		return
	}
	size := slices.IndexFunc(q.waiting, func(c *call) bool { return !shares(c.Tool) || len(c.Args) > maxShared })
	if size < 0 {
		size = len(q.waiting)
	}
	size = min(max(size, 1), maxBatch)
	q.batch, q.waiting = slices.Clone(q.waiting[:size]), q.waiting[size:]
	requests := make([]wire.Request, size)
	for i, c := range q.batch {
		requests[i] = c.Request
		requests[i].Ref = strconv.Itoa(q.before + i + 1)
	}
	// The prompt only names the step that undo takes back.
	first := api.Call{Tool: requests[0].Tool, Args: json.RawMessage(requests[0].Args)}
	title := show.Clip(first.Tool+" "+show.Subject(first, show.Root(q.session)), 200)
	q.supervisor.Send(api.Request{Calls: requests, Prompt: &title})
}

func (q *queue) running(e api.Event) *call {
	if e.Call == nil {
		return nil
	}
	number, _ := strconv.Atoi(strings.TrimPrefix(e.Call.ID, "c"))
	if at := number - q.before - 1; 0 <= at && at < len(q.batch) {
		return q.batch[at]
	}
	return nil
}

func (q *queue) hear(e api.Event) error {
	switch c := q.running(e); {
	case e.Error != nil && strings.HasPrefix(e.Error.Message, trail.NotStarted):
		q.Log.Lines(q.Style.Warning(e.Error.Message))
		q.refuse(e.Error.Message)
	case e.Done != nil && e.Done.Stop == wire.StopInterrupted && e.Done.Outcomes == nil: // it was still held back
		q.refuse("the call was cancelled before it ran")
	case e.Error != nil:
		return e.Error
	case e.Remote != nil:
		q.Remote.Hear(*e.Remote, q.Log)
	case e.Type == api.EventWarning:
		q.Log.Lines(q.Style.Warning(e.Text))
	case e.Consulted != nil && len(q.consults) > 0:
		q.consults[0] <- *e.Consulted
		q.consults = q.consults[1:]
	case c != nil && e.Type == api.EventProgress:
		c.addOutput(e.Text)
	case c != nil && e.Result != nil && len(q.batch) > 1: // it need not wait for the slowest of its batch
		c.answer(wire.Outcome{Text: e.Result.Text, IsError: e.Result.IsError})
	case e.Done != nil:
		return q.finish(*e.Done)
	}
	return nil
}

// refuse answers a batch that never reached the supervisor, which so has given its calls no numbers.
func (q *queue) refuse(why string) {
	for _, c := range q.batch {
		c.answer(wire.Outcome{Text: why, IsError: true})
	}
	q.batch = nil
}

func (q *queue) finish(done api.Done) error {
	if done.Stop == wire.StopFailed || len(done.Outcomes) != len(q.batch) { // only the ledger can fail a batch
		return fmt.Errorf("no more calls can be recorded: %s", done.Reason)
	}
	q.Log.Lines(q.Style.Changes(done.Changes))
	for i, c := range q.batch {
		done.Outcomes[i].Text += toReview(done.Changes)
		c.answer(done.Outcomes[i])
	}
	q.before, q.batch = q.before+len(q.batch), nil
	return nil
}

// toReview names the changed files that run by themselves.
func toReview(changes *api.Changes) (notes string) {
	if changes == nil {
		return ""
	}
	for _, f := range changes.Files {
		if f.Runs != "" {
			notes += "\n[bulkhead] Tell the user to review " + show.Line(f.Path+". It can run by itself later, outside the sandbox: "+f.Runs)
		}
	}
	return notes
}
