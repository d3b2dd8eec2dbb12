package host

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/gofrs/flock"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// The events that a Host adds to those of api.
const (
	// EventPrompt has a prompt as its Text.
	EventPrompt = history.EventPrompt
	// EventNote has as its Text what a slash command says. It is plain text.
	EventNote = history.EventNote
)

// lockPatience is for another that holds the lock only to settle the session.
const lockPatience = 250 * time.Millisecond

// Event is one of a session's. Text in it may come from a model or a file.
type Event struct {
	// ID counts from 1, with no gaps, for the life of the session.
	ID   int64     `json:"id"`
	Time time.Time `json:"time"`
	api.Event
}

func (e Event) midTurn() bool { return e.ID > 0 && e.Type != api.EventDone }

// journal appends to a session's events, a line each. Readers follow the file, so none can hold a writer up.
type journal struct {
	lock *flock.Flock
	file *os.File
	last int64
	size int64
}

// openJournal takes the session's lock, and ends any turn that a killed process left open.
func (s *Session) openJournal(patience time.Duration) (_ *journal, err error) {
	j := &journal{lock: flock.New(s.file(lockFile))}
	held, err := j.lock.TryLock()
	if !held && err == nil && patience > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		held, _ = j.lock.TryLockContext(ctx, patience/25) // it fails only by taking too long
	}
	if err != nil {
		return nil, err
	} else if !held {
		return nil, errBusy
	}
	defer func() {
		if err != nil {
			j.close()
		}
	}()
	last, size, err := lastEvent(s.file(eventsFile))
	if err != nil {
		return nil, err
	}
	if j.file, err = os.OpenFile(s.file(eventsFile), os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
		return nil, err
	}
	j.last, j.size = last.ID, size
	if err = j.file.Truncate(size); err == nil && last.midTurn() {
		s.dropEmptyLedger()
		_, err = j.append(ending(wire.StopInterrupted, errStopped))
		s.host.ring(s.id)
	}
	return j, err
}

var errBusy = refuse(ErrBusy, "this session is at work\nWait for the turn to end, or cancel it.")

// settle ends a turn that no process is running any more.
func (s *Session) settle() error {
	if s.host.turnOf(s.id) != nil {
		return nil
	} else if last, _, err := lastEvent(s.file(eventsFile)); err != nil || !last.midTurn() {
		return err
	}
	j, err := s.openJournal(0)
	if err == nil {
		j.close()
	} else if errors.Is(err, ErrBusy) {
		return nil
	}
	return err
}

func ending(stop wire.Stop, why error) api.Event {
	return api.Event{Type: api.EventDone, Done: &api.Done{Done: wire.Done{Stop: stop, Reason: why.Error()}}}
}

func (j *journal) append(e api.Event) (Event, error) {
	event := Event{ID: j.last + 1, Time: time.Now().UTC(), Event: e}
	line, err := json.Marshal(event)
	if err == nil {
		_, err = j.file.WriteAt(append(line, '\n'), j.size)
	}
	if err != nil {
		return event, fmt.Errorf("cannot save the session's events: %w", err)
	}
	j.last, j.size = event.ID, j.size+int64(len(line))+1
	return event, nil
}

func (j *journal) close() {
	_ = j.file.Close() // it may be nil
	_ = j.lock.Close()
}

// lastEvent returns the last whole line's event, and where that line ends. With none, both are zero.
func lastEvent(path string) (last Event, end int64, _ error) {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return last, 0, nil
	} else if err != nil {
		return last, 0, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	for reach := int64(4 << 10); err == nil; reach *= 8 {
		from := max(0, size-reach)
		tail := make([]byte, size-from)
		if _, err = file.ReadAt(tail, from); errors.Is(err, io.EOF) {
			err = nil // a torn line has just been cut off
		}
		stop := bytes.LastIndexByte(tail, '\n')
		start := bytes.LastIndexByte(tail[:max(0, stop)], '\n') + 1
		if err != nil || start == 0 && from > 0 {
			continue
		} else if stop < 0 {
			return last, 0, nil
		} else if err = json.Unmarshal(tail[start:stop], &last); err == nil {
			return last, from + int64(stop) + 1, nil
		}
	}
	return Event{}, 0, fmt.Errorf("cannot read %s: %w", path, err)
}
