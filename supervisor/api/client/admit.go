package client

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/trail"
	"bulkhead/workers/sdk/wire"
)

// quietWait is how long a turn waits for the collector before the user is told.
const quietWait = 3 * time.Second

// opening is an Open that has no answer yet. Only that answer says whether a policy requires the audit export.
type opening struct {
	answered chan struct{}
	opened   func(trail.Settings)
}

// admission is a turn that waits to start, and the requests that came after it.
type admission struct {
	cancel context.CancelFunc
	held   []api.Request
}

// settleOpening looks at each event for the answer to an Open.
func (c *Client) settleOpening(e api.Event) {
	o := c.opening.Load()
	if o == nil || e.Session == nil && e.Error == nil {
		return
	}
	var settings trail.Settings
	if e.Session != nil && json.Unmarshal(e.Session.Audit, &settings) == nil {
		if settings.URL != "" {
			c.startExport(e.Session.ID, settings)
		}
		if o.opened != nil {
			o.opened(settings)
		}
	}
	c.opening.Store(nil)
	close(o.answered)
}

// dispatch writes a request, unless the collector may have to catch up first. c.ordering is held.
func (c *Client) dispatch(request api.Request) {
	startsTurn := request.Prompt != nil || request.Order != nil || request.Calls != nil
	var outdated error
	if startsTurn && c.Outdated != nil {
		outdated = c.Outdated()
	}
	switch {
	case outdated != nil:
		go c.inject(api.Event{Type: api.EventError, Error: &api.Error{
			Message: fmt.Sprintf("%s: %v since this session was opened\nOpen it again, or start a new one.", trail.NotStarted, outdated)}})
	case c.admitting != nil:
		if c.admitting.held = append(c.admitting.held, request); request.Interrupt {
			c.admitting.cancel()
		}
	case startsTurn && (c.opening.Load() != nil || c.required() != nil):
		ctx, cancel := context.WithCancel(c.open)
		c.admitting = &admission{cancel: cancel}
		go c.admit(ctx, request)
	case startsTurn:
		c.begin(request)
	default:
		c.write(request)
	}
}

// required returns the exporter, if a policy requires it.
func (c *Client) required() *exporter {
	if x := c.exporter.Load(); x != nil && x.RequiredBy != "" {
		return x
	}
	return nil
}

// admit waits for the session's settings, and then for the collector if they require it.
func (c *Client) admit(ctx context.Context, turn api.Request) {
	if o := c.opening.Load(); o != nil {
		select {
		case <-o.answered:
		case <-c.life.Done():
		}
	}
	var err error
	x := c.required()
	if x != nil {
		slow := time.AfterFunc(quietWait, func() {
			c.inject(api.Event{Type: api.EventWarning, Text: fmt.Sprintf("the turn waits until %s has the audit events, as %s requires", x.URL, x.RequiredBy)})
		})
		err = c.export(ctx, x, true)
		slow.Stop()
	}
	interrupted := ctx.Err() != nil
	c.ordering.Lock()
	waited := c.admitting
	if c.admitting = nil; err == nil {
		c.begin(turn)
	}
	for _, request := range waited.held {
		c.dispatch(request)
	}
	c.ordering.Unlock()
	if waited.cancel(); err != nil && interrupted {
		c.inject(api.Event{Type: api.EventWarning, Text: "the turn was still waiting for the audit export, so the model has not seen its prompt"})
		c.inject(api.Event{Type: api.EventDone, Done: &api.Done{Done: wire.Done{Stop: wire.StopInterrupted, Reason: "interrupted"}}})
	} else if err != nil {
		c.inject(api.Event{Type: api.EventError, Error: &api.Error{
			Message: fmt.Sprintf("%s: %s requires the audit export, and events have not reached %s\n%v\n%s", trail.NotStarted, x.RequiredBy, x.URL, err,
				hint(err, "Try again once the collector takes them."))}})
	}
}
