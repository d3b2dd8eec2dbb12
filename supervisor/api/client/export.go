package client

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/export"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/catalog/trail"
	"bulkhead/workers/sdk/wire"
)

const (
	// exportEvery is the longest that a record waits during a turn, and lastExport how long the collector gets when a session closes.
	exportEvery, lastExport = 10 * time.Second, 5 * time.Second
)

// exporter sends a session's ledger to the collector, by way of the supervisor's worker.
type exporter struct {
	trail.Settings
	session string

	// busy is full while it sends, and guards caughtUp, which says that earlier sessions have been sent.
	busy     chan struct{}
	caughtUp bool
	// failure is what the user was last told, and nil after a success.
	failure atomic.Pointer[string]
	// ended hears of a turn's end. unsent says that there are new records, and used that there ever were.
	ended        chan struct{}
	unsent, used atomic.Bool
}

// Export sends the events of these sessions that the collector lacks, and returns how many. It needs no open session.
func (c *Client) Export(ctx context.Context, ids []string, content bool) (sent int, _ error) {
	for _, id := range ids {
		n, err := c.sender(content).Send(ctx, id, false)
		if sent += n; err != nil {
			return sent, err
		}
	}
	return sent, nil
}

func (c *Client) sender(content bool) export.Sender {
	return export.Sender{Store: c.store(), Content: content, Post: func(ctx context.Context, events []trail.Event) error {
		host, _ := os.Hostname()        // the collector knows who connected
		key, _ := c.store().PublicKey() // without one there is no ledger to check
		return c.consult(ctx, wire.Exporter, relayed.Pack(trail.Batch{Host: host, User: c.place.User, PublicKey: base64.StdEncoding.EncodeToString(key), Events: events}))
	}}
}

// export sends all that is due.
func (c *Client) export(ctx context.Context, x *exporter) error {
	select {
	case x.busy <- struct{}{}:
		defer func() { <-x.busy }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if !x.caughtUp {
		ids, err := export.Backlog(c.store())
		if err == nil {
			_, err = c.Export(ctx, slices.DeleteFunc(ids, func(id string) bool { return id == x.session }), x.Content)
		}
		if x.caughtUp = err == nil; err != nil {
			return err
		}
	}
	_, err := c.sender(x.Content).Send(ctx, x.session, true)
	return err
}

// exportOrWarn tells the user of a failure once, until there is another or a success.
func (c *Client) exportOrWarn(ctx context.Context, x *exporter) {
	x.unsent.Store(false)
	err := c.export(ctx, x)
	if err == nil {
		x.failure.Store(nil)
		return
	}
	x.unsent.Store(true)
	if last := x.failure.Swap(new(err.Error())); c.life.Err() == nil && (last == nil || *last != err.Error()) {
		c.inject(api.Event{Type: api.EventWarning, Text: fmt.Sprintf(
			"audit events have not reached %s: %v\nThey are kept, and go with the next that do. `bulkhead audit export --otlp` sends them now.", x.URL, err)})
	}
}

// startExport sends in the background: when a turn ends, and at intervals during one.
func (c *Client) startExport(session string, settings trail.Settings) {
	x := &exporter{Settings: settings, session: session, busy: make(chan struct{}, 1), ended: make(chan struct{}, 1)}
	c.exporter.Store(x)
	_, _ = export.Began(c.store()) // before a crash could come; Backlog reports a failure
	go func() {
		for ticks := time.Tick(exportEvery); ; {
			select {
			case <-c.open.Done():
				return
			case <-x.ended:
			case <-ticks:
			}
			if x.unsent.Load() {
				c.exportOrWarn(c.life, x)
			}
		}
	}()
}

// hear follows each event. Streamed text is not in the ledger yet, and a session in which nothing happens is not kept.
func (x *exporter) hear(e api.Event) {
	if x == nil || !slices.Contains([]api.EventType{api.EventDone, api.EventUsage, api.EventCall, api.EventResult, api.EventSandbox, api.EventUndo, api.EventRecorded}, e.Type) {
		return
	}
	x.unsent.Store(true)
	x.used.Store(true)
	if e.Type == api.EventDone && len(x.ended) == 0 {
		x.ended <- struct{}{}
	}
}

// exportLast sends what is left before the supervisor ends.
func (c *Client) exportLast() {
	if x := c.exporter.Load(); x != nil && x.used.Load() {
		c.write(api.Request{Interrupt: true})
		ctx, cancel := context.WithTimeoutCause(c.life, lastExport, errors.New("the collector did not answer in time"))
		defer cancel()
		c.exportOrWarn(ctx, x)
	}
}
