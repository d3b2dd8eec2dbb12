// Package headless runs one turn without a full-screen interface: the answer on
// standard output, progress on standard error, approvals through an Asker. It
// trusts the supervisor's events, but not the text in them.
package headless

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"bulkhead/cmd/bulkhead/internal/remote"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// interruptPatience is how long an interrupted turn may take to report its end.
const interruptPatience = 5 * time.Second

// Supervisor is the part of *api.Client that a turn needs.
type Supervisor interface {
	Send(api.Request)
	Events() <-chan api.Event
	Err() error
}

// Asker puts an approval to the user. It returns soon after ctx ends.
type Asker interface {
	Approve(ctx context.Context, call api.Call, approval api.Approval, session api.SessionInfo) (api.Answer, error)
}

// Options says where a turn's output goes.
type Options struct {
	Format Format
	// Goal, if any, becomes the session's standing goal.
	Goal           string
	Stdout, Stderr io.Writer
	// Destination is what Stdout leads to.
	Destination Destination
	// Style says what Stderr can show at the moment.
	Style func() show.Style
	// Terminal says that Stderr is one, and Redraw that a line on it may be erased.
	Terminal, Redraw bool
	// Asker is nil where nobody can answer.
	Asker Asker
	// NoWrite reports whether a policy bars the write profile. It may be nil.
	NoWrite func() bool
	// Remote is nil for a local workspace.
	Remote *remote.Watch
}

type turn struct {
	Options
	supervisor Supervisor
	progress   *progress
	approvals  approvals
	result     result
	session    api.SessionInfo
	// sentBack counts the plans that the user refused, and revised those of them that an approved one followed.
	sentBack, revised int
	// outErr is the first failure to write to Stdout.
	outErr error
}

// Run opens a session, runs one prompt and reports how it ended. The turn is
// interrupted when ctx ends. It returns the exit status.
func Run(ctx context.Context, supervisor Supervisor, open api.Open, prompt string, o Options) int {
	t := &turn{Options: o, supervisor: supervisor, progress: newProgress(o)}
	supervisor.Send(api.Request{Open: &open})
	done, err := t.follow(ctx, prompt)
	t.withdraw()
	return t.finish(done, t.Remote.Explain(err))
}

// Fail reports, in the form that Run would, a run that could not begin.
func Fail(err error, o Options) int {
	t := &turn{Options: o, progress: newProgress(o)}
	return t.finish(nil, err)
}

// follow handles events until the turn ends.
func (t *turn) follow(ctx context.Context, prompt string) (*api.Done, error) {
	interrupted := ctx.Done()
	var overdue <-chan time.Time
	for t.outErr == nil {
		due := t.Remote.Due()
		if t.approvals.answers != nil { // one question at a time
			due = nil
		}
		select {
		case act := <-due:
			act(t.progress)
		case <-interrupted:
			if t.session.ID == "" {
				return nil, context.Canceled
			}
			interrupted, overdue = nil, time.After(interruptPatience)
			if t.supervisor.Send(api.Request{Interrupt: true}); t.Remote.Down() && errors.Is(context.Cause(ctx), remote.ErrCtrlC) {
				overdue = nil
				t.progress.lines(t.Remote.Delayed())
			}
		case <-overdue:
			return nil, context.Canceled
		case answer := <-t.approvals.answers:
			t.settle(ctx, answer)
		case event, ok := <-t.supervisor.Events():
			switch {
			case !ok && ctx.Err() != nil:
				return nil, context.Canceled
			case !ok:
				return nil, t.died()
			case event.Error != nil:
				return nil, event.Error
			case event.Session != nil:
				// The prompt waits for this, so that a weak sandbox is announced before anything runs.
				t.session = *event.Session
				t.handle(ctx, event)
				if ctx.Err() != nil {
					return nil, context.Canceled
				}
				t.supervisor.Send(api.Request{Prompt: &prompt, Order: t.order()})
			default:
				t.handle(ctx, event)
				if event.Done != nil {
					return event.Done, nil
				}
			}
		}
	}
	t.supervisor.Send(api.Request{Interrupt: true})
	return &api.Done{Done: wire.Done{Stop: wire.StopFailed}, Usage: t.result.Usage}, nil
}

func (t *turn) order() (order json.RawMessage) {
	if t.Goal != "" {
		order = relayed.Order{Goal: &t.Goal}.JSON()
	}
	return order
}

func (t *turn) handle(ctx context.Context, event api.Event) {
	if t.Format == StreamJSON {
		t.print(show.JSON(event, ""))
	}
	switch {
	case event.Usage != nil:
		t.result.Usage.Add(*event.Usage)
	case event.Type == api.EventMode:
		t.session.Mode = event.Text
	case event.Type == api.EventWarning:
		t.result.Warnings = append(t.result.Warnings, event.Text)
	}
	t.route(ctx, event)
}

func (t *turn) died() error {
	if t.session.ID == "" {
		return errors.Join(t.supervisor.Err(), errors.New("Run `bulkhead doctor`, or try again with --debug."))
	}
	return fmt.Errorf("%w\nThe session is saved up to this point.\n%s", t.supervisor.Err(), t.resumeHint())
}

func (t *turn) resumeHint() string {
	return fmt.Sprintf("Go on with: bulkhead run --resume %s \"continue\"", t.session.ID)
}
