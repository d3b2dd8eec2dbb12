package host

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"
	"time"

	"bulkhead/cmd/bulkhead/internal/history"
)

const (
	// lookEvery is how often a reader looks for what another process has written.
	lookEvery = 2 * time.Second
	readSize  = 16 << 10
)

// Batch is some events in a row, each as the JSON of an Event with no line end in it. It is valid until the next.
type Batch struct {
	// First is the ID of the first.
	First  int64
	Events [][]byte
}

// Events gives each event after the one with this ID, in order, and waits for more. With 0 it gives all. It ends with no
// error when ctx does, and for a session of the terminal at its last event. A reader may be as slow as it likes.
func (s *Session) Events(ctx context.Context, after int64) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for batch, err := range s.Batches(ctx, after) {
			if err != nil {
				yield(Event{}, err)
				return
			}
			for _, line := range batch.Events {
				var event Event
				if err := json.Unmarshal(line, &event); !yield(event, err) || err != nil {
					return
				}
			}
		}
	}
}

// Batches is Events for a reader that only passes them on. An empty Batch says that it has caught up and is about to wait.
func (s *Session) Batches(ctx context.Context, after int64) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		read := s.follow
		if _, err := os.Stat(s.file(recordFile)); errors.Is(err, os.ErrNotExist) {
			read = s.replay
		}
		if err := read(ctx, after, func(b Batch) bool { return yield(b, nil) }); err != nil {
			yield(Batch{}, err)
		}
	}
}

func errAhead(after int64) error {
	return refuse(ErrInvalid, "this session has no event %d", after)
}

func (s *Session) follow(ctx context.Context, after int64, yield func(Batch) bool) error {
	if last, _, err := lastEvent(s.file(eventsFile)); err != nil {
		return err
	} else if after < 0 || after > last.ID {
		return errAhead(after)
	}
	file, err := os.OpenFile(s.file(eventsFile), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	look := time.NewTicker(lookEvery)
	defer look.Stop()
	lines := lineReader{from: file}
	for seen := int64(0); ctx.Err() == nil; {
		bell := s.host.bell(s.id)
		found, err := lines.next()
		if err != nil {
			return err
		}
		skip := min(max(0, after-seen), int64(len(found)))
		batch := Batch{First: seen + skip + 1, Events: found[skip:]}
		if seen += int64(len(found)); (len(batch.Events) > 0 || len(found) == 0) && !yield(batch) {
			return nil
		} else if len(found) > 0 {
			continue
		}
		select {
		case <-bell:
		case <-ctx.Done():
		case <-look.C:
			if _, err := os.Stat(s.file(recordFile)); err != nil {
				return refuse(ErrNotFound, "this session has been deleted")
			} else if err := s.settle(); err != nil {
				return err
			}
		}
	}
	return nil
}

// lineReader reads a file that grows. It keeps no part of a line, since that may yet be cut off.
type lineReader struct {
	from   io.ReaderAt
	offset int64
	buffer []byte
}

// next returns some whole lines, or none at the end.
func (r *lineReader) next() ([][]byte, error) {
	if r.buffer == nil {
		r.buffer = make([]byte, readSize)
	}
	for buffer := r.buffer; ; buffer = make([]byte, 4*len(buffer)) {
		n, err := r.from.ReadAt(buffer, r.offset)
		if end := bytes.LastIndexByte(buffer[:n], '\n'); end >= 0 {
			r.offset += int64(end) + 1
			return bytes.Split(buffer[:end], []byte("\n")), nil
		} else if errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// replay numbers what the ledger of a terminal's session holds.
func (s *Session) replay(_ context.Context, after int64, yield func(Batch) bool) error {
	_, moments, err := history.Read(s.id)
	if err != nil {
		return err
	} else if after < 0 || after > int64(len(moments)) {
		return errAhead(after)
	}
	for i, moment := range moments[after:] {
		id := after + int64(i) + 1
		line, err := json.Marshal(Event{id, moment.Time, moment.Event})
		if err != nil || !yield(Batch{id, [][]byte{line}}) {
			return err
		}
	}
	return nil
}
