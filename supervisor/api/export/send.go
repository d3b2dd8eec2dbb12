package export

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"bulkhead/supervisor/api/saved"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/catalog/trail"
	"bulkhead/workers/sdk/wire"
)

// A batch ends at so many events or bytes, and one event's body is cut at maxBody. Together that is under the 1 MiB that a proxy may take.
const (
	batchEvents = 500
	batchBytes  = 256 << 10
	maxBody     = 256 << 10
)

// Sender sends what a collector does not have yet. An event may arrive twice, and is never passed over.
type Sender struct {
	Store   saved.Store
	Content bool
	// Opened, if it is set, is the file that the session's own supervisor writes.
	Opened fs.FileInfo
	// Post returns nil only once the collector has the events.
	Post func(context.Context, []trail.Event) error
}

// sending has a lock for each ledger that this process is sending, since a server has many sessions.
var sending sync.Map

var errRewritten = errors.New("the ledger is not the one that was sent")

// ErrLost says that an open session's further records cannot be read, and that the collector has been told.
var ErrLost = errors.New("this session's ledger was damaged, replaced or deleted")

// postError is the collector's failure, and not one ledger's.
type postError struct{ error }

func (e postError) Unwrap() error { return e.error }

// Unreachable reports whether a failure of Send would meet another session's events too.
func Unreachable(err error) bool {
	_, posting := errors.AsType[postError](err)
	return posting && !strings.Contains(err.Error(), trail.Rejected)
}

// Send sends one session's new events, and returns how many. Sending is itself recorded, as a connection.
// With own, those records wait until there is another to go with them, or there would be no end.
func (s Sender) Send(ctx context.Context, id string, own bool) (int, error) {
	lock, _ := sending.LoadOrStore(s.Store.Path(id), make(chan struct{}, 1))
	select {
	case lock.(chan struct{}) <- struct{}{}:
		defer func() { <-lock.(chan struct{}) }()
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
	sent, err := s.sendFrom(ctx, id, progressOf(s.Store, id), own)
	if errors.Is(err, errRewritten) { // the collector then has two heads for one record, which shows it
		sent, err = s.sendFrom(ctx, id, progress{}, own)
	}
	if errors.Is(err, fs.ErrNotExist) { // it was deleted meanwhile
		err = nil
	}
	return sent, err
}

func (s Sender) sendFrom(ctx context.Context, id string, from progress, own bool) (sent int, _ error) {
	info, err := os.Stat(s.Store.Path(id))
	if s.Opened != nil && (errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(info, s.Opened)) {
		if err := s.Post(ctx, []trail.Event{harm(id, from.Record+1, "the ledger was replaced or deleted while its session was open")}); err != nil {
			return 0, postError{err}
		}
		return 1, ErrLost
	} else if err != nil {
		return 0, err
	}
	var batch []trail.Event
	size, last, at := 0, 0, from
	flush := func() error {
		if err := s.Post(ctx, batch); err != nil {
			return postError{err}
		}
		for _, e := range batch {
			if e.Head != "" {
				at = progress{Record: e.Record, Head: e.Head}
			}
		}
		sent, batch, size = sent+len(batch), nil, 0
		return at.save(s.Store, id)
	}
	_, err = ledger.Read(s.Store.Path(id), eventsAfter(from.Record, s.Content, func(e trail.Event, later bool) error {
		if last = e.Record; e.Record == from.Record && e.Head != from.Head {
			return errRewritten
		} else if !later {
			return ctx.Err()
		}
		if len(batch) == batchEvents || size >= batchBytes {
			if err := flush(); err != nil {
				return err
			}
		}
		e.Session, e.Body = id, bounded(e.Body)
		batch, size = append(batch, e), size+len(e.Body)
		return nil
	}))
	whole := len(batch)
	switch damage, damaged := errors.AsType[*ledger.Damage](err); {
	case damaged && damage.Torn == nil: // a torn line is being written, or is set aside when the session resumes
		batch = append(batch, harm(id, damage.Record, damage.Reason))
	case err != nil && !damaged:
		return sent, err
	case last < from.Record:
		batch = append(batch, harm(id, last+1, "it was sent, and is gone"))
	}
	harmed := len(batch) > whole
	if own && !slices.ContainsFunc(batch, func(e trail.Event) bool { return !isSending(e) }) {
		return sent, nil
	} else if len(batch) > 0 {
		if err := flush(); err != nil {
			return sent, err
		}
	}
	at.Bytes = info.Size()
	if err = at.save(s.Store, id); err == nil && own && harmed {
		err = ErrLost
	}
	return sent, err
}

// OnlySending reports whether a ledger holds nothing but posts to the collector, as the one that `audit export --otlp` leaves.
func OnlySending(store saved.Store, id string) bool {
	records, err := ledger.Read(store.Path(id), func(r ledger.Record) error {
		var opened struct{ Provider string }
		if isSending(trail.Event{Kind: string(r.Kind), Body: r.Body}) || r.Seq == 1 && json.Unmarshal(r.Body, &opened) == nil && opened.Provider == "" {
			return nil
		}
		return io.EOF
	})
	return err == nil && records > 1
}

func isSending(e trail.Event) bool {
	var c struct{ Worker string }
	return e.Kind == "connection" && json.Unmarshal(e.Body, &c) == nil && c.Worker == wire.Exporter
}

// harm tells the collector why a ledger's events stop.
func harm(id string, record int, reason string) trail.Event {
	body, _ := json.Marshal(map[string]string{"reason": reason}) // it is only text
	return trail.Event{Version: trail.Version, Session: id, Record: record, Time: time.Now().UTC(), Author: "console", Kind: "damage", Body: body}
}

func bounded(body json.RawMessage) json.RawMessage {
	if len(body) <= maxBody {
		return body
	}
	cut, _ := ledger.Marshal(struct { // it is only text and numbers
		Bytes int    `json:"cut_from_bytes"`
		Start string `json:"start"`
	}{len(body), fmt.Sprintf("%.*s", maxBody/8, body)})
	return cut
}
