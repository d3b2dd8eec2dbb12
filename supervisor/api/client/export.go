package client

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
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
	// longestPause is between tries at a collector that keeps failing.
	longestPause = 5 * time.Minute
)

// exporter sends a session's ledger to the collector, by way of the supervisor's worker.
type exporter struct {
	trail.Settings
	session string
	opened  fs.FileInfo

	// busy is full while it sends, and guards caughtUp, which says that earlier sessions have been sent.
	busy     chan struct{}
	caughtUp bool
	// warned says that the user knows of the latest failure, and lost that it was export.ErrLost.
	warned, lost atomic.Bool
	// ended hears of a turn's end, and used says that something has happened in the session.
	ended chan struct{}
	used  atomic.Bool
}

// Export sends the events of these sessions that the collector lacks, and returns how many. It needs no open session.
// One that cannot be read, or that the collector rejects, holds up no other.
func (c *Client) Export(ctx context.Context, ids []string, content bool) (sent int, first error) {
	for _, id := range ids {
		n, err := c.sender(content).Send(ctx, id, false)
		if sent += n; export.Unreachable(err) || ctx.Err() != nil {
			return sent, cmp.Or(err, context.Cause(ctx))
		} else if err != nil && first == nil {
			first = fmt.Errorf("session %s: %w", id, err)
		}
	}
	return sent, first
}

func (c *Client) sender(content bool) export.Sender {
	return export.Sender{Store: c.store(), Content: content, Post: func(ctx context.Context, events []trail.Event) error {
		host, _ := os.Hostname()        // the collector knows who connected
		key, _ := c.store().PublicKey() // without one there is no ledger to check
		return c.consult(ctx, wire.Exporter, relayed.Pack(trail.Batch{Host: host, User: c.place.User, PublicKey: base64.StdEncoding.EncodeToString(key), Events: events}))
	}}
}

// export sends all that is due. With others that is every session's, as it is until that has worked once.
func (c *Client) export(ctx context.Context, x *exporter, others bool) error {
	select {
	case x.busy <- struct{}{}:
		defer func() { <-x.busy }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	var earlier error
	if others || !x.caughtUp {
		ids, err := export.Backlog(c.store())
		if earlier = err; err == nil {
			_, earlier = c.Export(ctx, slices.DeleteFunc(ids, func(id string) bool { return id == x.session }), x.Content)
		}
		if x.caughtUp = earlier == nil; export.Unreachable(earlier) {
			return earlier
		}
	}
	if x.lost.Load() {
		return export.ErrLost
	}
	sender := c.sender(x.Content)
	sender.Opened = x.opened
	_, err := sender.Send(ctx, x.session, true)
	x.lost.Store(errors.Is(err, export.ErrLost))
	return cmp.Or(err, earlier)
}

// exportOrWarn reports whether all was sent. It tells the user of a failure once, until there has been a success.
func (c *Client) exportOrWarn(ctx context.Context, x *exporter) bool {
	err := c.export(ctx, x, false)
	if !x.warned.Swap(err != nil) && err != nil {
		c.inject(api.Event{Type: api.EventWarning, Text: fmt.Sprintf("audit events have not reached %s: %v\n%s", x.URL, err,
			hint(err, "They are kept, and go with the next that do. `bulkhead audit export --otlp` sends them now."))})
	}
	return err == nil
}

// hint is what to do about a failure: the usual, unless no later try can help.
func hint(err error, usual string) string {
	if errors.Is(err, export.ErrLost) {
		return "No more of it can be sent. Start a new session."
	}
	return usual
}

// startExport sends in the background: when a turn ends, and at intervals if the ledger has grown.
func (c *Client) startExport(session string, settings trail.Settings) {
	x := &exporter{Settings: settings, session: session, busy: make(chan struct{}, 1), ended: make(chan struct{}, 1)}
	x.opened, _ = os.Stat(c.store().Path(session)) // the supervisor has just written it
	c.exporter.Store(x)
	go func() {
		_, _ = export.Began(c.store()) // Backlog reports a failure
		// Each try is recorded, so those that fail grow rarer.
		for pause, sent := exportEvery, int64(0); ; {
			ended := false
			select {
			case <-c.open.Done():
				return
			case <-x.ended:
				ended = true
			case <-time.After(pause):
			}
			size := int64(-1)
			if info, err := os.Stat(c.store().Path(session)); err == nil {
				size = info.Size()
			}
			if !x.used.Load() || !ended && size == sent {
				continue
			} else if c.exportOrWarn(c.life, x) {
				pause, sent = exportEvery, size
			} else {
				pause, sent = min(2*pause, longestPause), 0
			}
		}
	}()
}

// begin writes a request that starts a turn. Its prompt is due before the model has answered.
func (c *Client) begin(turn api.Request) {
	if x := c.exporter.Load(); x != nil {
		x.used.Store(true)
	}
	c.write(turn)
}

// hear follows each event. Streamed text is not in the ledger yet, and a session in which nothing happens is not kept.
func (x *exporter) hear(e api.Event) {
	if x == nil || !slices.Contains([]api.EventType{api.EventDone, api.EventUsage, api.EventCall, api.EventResult, api.EventSandbox, api.EventUndo, api.EventRecorded}, e.Type) {
		return
	}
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
