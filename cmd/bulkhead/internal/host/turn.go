package host

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

const (
	// interruptPatience is how long a supervisor has to end an interrupted turn, before it is closed.
	interruptPatience = 10 * time.Second
	// approvalPatience is how long a turn waits for an answer, before it gives up its processes.
	approvalPatience = 12 * time.Hour
	// startPatience is how long one supervisor's start can keep another from starting.
	startPatience = 2 * time.Second
	// maxProgress is how much of one call's running output is kept as events.
	maxProgress = 1 << 20
)

// turn is all that follows from one prompt. One goroutine runs it, and alone hears its supervisor.
type turn struct {
	*Session
	life    context.Context
	cancel  context.CancelCauseFunc
	journal *journal

	flags    api.Flags
	info     api.SessionInfo
	release  func()
	progress map[string]int
	// done gathers the ends of the supervisor's turns, of which a slash command may have several.
	done api.Done

	mu         sync.Mutex
	supervisor Supervisor
	record     record
	pending    []Event
}

func (s *Session) begin(text string) (_ int64, err error) {
	h := s.host
	if h.turnOf(s.id) != nil {
		return 0, errBusy
	}
	t := &turn{Session: s, progress: map[string]int{}, done: api.Done{Done: wire.Done{Stop: wire.StopDone}}}
	if t.journal, err = s.openJournal(lockPatience); err != nil {
		return 0, err
	}
	var first Event
	if t.record, err = s.drivable(); err == nil { // under the lock, it cannot change
		first, err = t.admit(text)
	}
	if err != nil {
		t.journal.close()
		return 0, err
	}
	h.ring(s.id)
	return first.ID, nil
}

func (t *turn) admit(text string) (first Event, err error) {
	h, shown := t.host, t.host.redact(text)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.life.Err() != nil {
		return first, refuse(ErrLimit, "the server is stopping")
	} else if len(h.turns) >= maxActive {
		return first, refuse(ErrLimit, "%d sessions are at work, which is the limit\nTry again when one has finished.", maxActive)
	} else if first, err = t.journal.append(api.Event{Type: EventPrompt, Text: shown}); err != nil {
		return first, err
	}
	t.life, t.cancel = context.WithCancelCause(h.life)
	h.turns[t.id] = t
	h.unused[t.who.Name] = slices.DeleteFunc(h.unused[t.who.Name], func(id string) bool { return id == t.id })
	h.running.Go(func() { t.finish(t.answerPrompt(text)) })
	return first, nil
}

func (t *turn) answerPrompt(text string) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			t.host.options.Log.Error("a turn panicked", "session", t.id, "panic", fault, "stack", string(debug.Stack()))
			err = errors.New("the server met a fault of its own\nIts log has more.")
		}
	}()
	t.host.options.Log.Info("turn began", "session", t.id, "by", t.who.Name)
	if c, builtIn := slash.Named(text); builtIn && !offered(c) {
		return errOwner
	} else if err := t.open(); err != nil {
		return err
	} else if slash.Shaped(text) {
		return t.command(text)
	}
	return t.converse(api.Request{Prompt: &text}, nil)
}

// finish writes the last event only when the processes are gone, and the next prompt can be taken.
func (t *turn) finish(err error) {
	t.disconnect()
	t.dropEmptyLedger()
	stopped := context.Cause(t.life)
	if t.cancel(nil); stopped != nil && (err != nil || t.done.Stop == wire.StopInterrupted) {
		t.done.Stop, t.done.Reason = wire.StopInterrupted, stopped.Error()
	} else if err != nil {
		t.done.Stop, t.done.Reason = wire.StopFailed, t.host.redact(err.Error())
	}
	h := t.host
	_ = t.journal.file.Sync() // the ledger is the record, and has been synced
	h.mu.Lock()
	_, err = t.journal.append(api.Event{Type: api.EventDone, Done: &t.done})
	t.journal.close()
	delete(h.turns, t.id)
	idle := len(h.turns) == 0
	h.mu.Unlock()
	h.ring(t.id)
	if err != nil {
		h.options.Log.Error(err.Error(), "session", t.id)
	}
	h.options.Log.Info("turn ended", "session", t.id, "stop", t.done.Stop, "cost_usd", t.done.Usage.Cost)
	if idle {
		debug.FreeOSMemory()
	}
}

// request returns the answer to a request that starts no turn.
func (t *turn) request(request api.Request, answer api.EventType) (api.Event, error) {
	t.supervisor.Send(request)
	for {
		select {
		case <-t.life.Done():
			return api.Event{}, context.Canceled
		case e, ok := <-t.supervisor.Events():
			if !ok {
				return e, t.supervisor.Err()
			} else if e.Error != nil {
				return e, e.Error
			} else if t.hear(e); e.Type == answer {
				return e, nil
			}
		}
	}
}

// converse sees one of the supervisor's turns through. also, unless nil, gets each event.
func (t *turn) converse(request api.Request, also func(api.Event)) error {
	if t.life.Err() != nil {
		return context.Canceled
	}
	t.supervisor.Send(request)
	stop, giveUp := t.life.Done(), (<-chan time.Time)(nil)
	silence := time.NewTimer(approvalPatience)
	defer silence.Stop()
	for {
		select {
		case <-silence.C:
			t.cancel(fmt.Errorf("nobody answered for %.0f hours", approvalPatience.Hours()))
		case <-stop:
			stop, giveUp = nil, time.After(interruptPatience)
			t.supervisor.Send(api.Request{Interrupt: true})
		case <-giveUp:
			return context.Canceled
		case e, ok := <-t.supervisor.Events():
			switch silence.Reset(approvalPatience); {
			case !ok:
				return fmt.Errorf("%w\nThe session is saved up to this point, and takes the next prompt.", t.supervisor.Err())
			case e.Error != nil: // no other request is out that could fail
				return e.Error
			case e.Done != nil:
				e.Done.Usage.Add(t.done.Usage)
				t.done = *e.Done
				return nil
			case also != nil:
				also(e)
			}
			t.hear(e)
		}
	}
}

// hear keeps what belongs to the session's story, and passes over the answers to requests.
func (t *turn) hear(e api.Event) {
	switch e.Type {
	case api.EventSession:
		t.info = *e.Session
	case api.EventApproval:
		t.ask(e)
	case api.EventCall, api.EventSettled:
		t.withdraw(e.Call.ID)
		t.add(e)
	case api.EventProgress:
		before := t.progress[e.Call.ID]
		if t.progress[e.Call.ID] += len(e.Text) + 128; t.progress[e.Call.ID] > maxProgress {
			e.Text = "\n[More output is left out here. The result has its end.]\n"
		}
		if before <= maxProgress {
			t.add(e)
		}
	case api.EventMode:
		t.info.Mode = e.Text
		t.change(func(r *record) { r.Mode = e.Text })
		t.add(e)
	case api.EventWarning, api.EventText, api.EventReasoning, api.EventRetry, api.EventUsage, api.EventResult, api.EventBoard, api.EventNews:
		t.add(e)
	}
}

// add ends the turn if the event cannot be kept, since nobody could follow it.
func (t *turn) add(e api.Event) Event {
	event, err := t.journal.append(e)
	if err != nil {
		t.cancel(err)
	}
	t.host.ring(t.id)
	return event
}

func (t *turn) warn(text string) { t.add(api.Event{Type: api.EventWarning, Text: text}) }

// change saves what the next supervisor must be told.
func (t *turn) change(edit func(*record)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.changeLocked(edit)
}

func (t *turn) changeLocked(edit func(*record)) {
	edit(&t.record)
	if err := t.save(t.record); err != nil {
		t.cancel(fmt.Errorf("cannot save the session: %w", err))
	}
}
