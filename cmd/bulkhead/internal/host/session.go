package host

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/supervisor/api"
)

// maxNote is the most bytes in the note of an answer.
const maxNote = 256 << 10

// Session is one session as one Cap may use it. It holds nothing, and needs no closing.
type Session struct {
	host *Host
	who  Cap
	id   string
}

// The states of a session.
const (
	Idle    = "idle"
	Running = "running"
	// Waiting is Running with an approval open.
	Waiting = "waiting"
	// Elsewhere is all that is known of another server's session.
	Elsewhere = "elsewhere"
)

// Info describes a session.
type Info struct {
	ID        string `json:"id"`
	Name      string `json:"name,omitempty"`
	Workspace string `json:"workspace"`
	// Creator is the name of the Cap that made it. Like Profile, it is empty for a session of the terminal.
	Creator string `json:"creator,omitempty"`
	Profile string `json:"profile,omitempty"`
	Model   string `json:"model,omitempty"`
	// Prompt is the start of the first.
	Prompt  string    `json:"prompt,omitempty"`
	Started time.Time `json:"started"`
	Updated time.Time `json:"updated"`
	State   string    `json:"state"`
	// ReadOnly says that this Cap cannot prompt, answer or cancel here.
	ReadOnly bool `json:"read_only"`
	// LastEvent is the ID of the latest event. It is 0 for a session of the terminal.
	LastEvent int64 `json:"last_event_id"`
	// Server is set for a session of another server, which can only be listed and searched from here.
	Server string `json:"server,omitempty"`
}

// ID is also that of the session's ledger, which exists from the first prompt on.
func (s *Session) ID() string { return s.id }

// workspace is empty if the session is not there, or cannot be read.
func (s *Session) workspace() string {
	r, err := s.load()
	if errors.Is(err, os.ErrNotExist) {
		return history.Summarise(s.id).Workspace
	}
	return r.Workspace
}

// Info describes the session as it is now.
func (s *Session) Info() (Info, error) {
	ledger := history.Summarise(s.id)
	info := Info{
		ID: s.id, Name: ledger.Name, Workspace: s.who.Workspace, Model: ledger.Model, Prompt: ledger.Prompt,
		Started: ledger.Started, Updated: ledger.Updated, State: Idle, ReadOnly: true,
	}
	r, err := s.load()
	if errors.Is(err, os.ErrNotExist) {
		return info, nil
	} else if err != nil {
		return Info{}, err
	}
	last, _, err := lastEvent(s.file(eventsFile))
	info.Creator, info.Profile, info.Started, info.ReadOnly, info.LastEvent = r.Creator, r.Profile, r.Created, !s.who.covers(r), last.ID
	info.Updated = slices.MaxFunc([]time.Time{info.Updated, r.Created, last.Time}, time.Time.Compare)
	if last.midTurn() {
		if info.State = Running; len(s.Pending()) > 0 {
			info.State = Waiting
		}
	}
	return info, err
}

// drivable returns the record of a session in which the Cap may act.
func (s *Session) drivable() (record, error) {
	r, err := s.load()
	if errors.Is(err, os.ErrNotExist) {
		return r, refuse(ErrForbidden, "this session was opened in a terminal, and can only be read from here\nStart a new one.")
	} else if err == nil && !s.who.covers(r) {
		return r, refuse(ErrForbidden, "this session has a profile or hosts beyond yours, so you can only read it\nStart a new one.")
	}
	return r, err
}

// Prompt starts a turn, or a slash command, and returns the ID of its EventPrompt without waiting.
// Anything else in the text, such as "!" or "@", is only text for the model. During a turn it gives ErrBusy.
func (s *Session) Prompt(text string) (int64, error) {
	if _, err := s.drivable(); err != nil {
		return 0, err
	} else if strings.TrimSpace(text) == "" || !utf8.ValidString(text) {
		return 0, refuse(ErrInvalid, "the prompt is empty, or is not UTF-8")
	} else if len(text) > api.MaxPrompt {
		return 0, refuse(ErrInvalid, "the prompt has %d bytes, and the limit is %d", len(text), api.MaxPrompt)
	}
	return s.begin(text)
}

// Run is Prompt that waits for the end, and interrupts the turn if ctx ends first. hear, unless nil, gets each event.
func (s *Session) Run(ctx context.Context, text string, hear func(Event)) (api.Done, error) {
	first, err := s.Prompt(text)
	if err != nil {
		return api.Done{}, err
	}
	defer context.AfterFunc(ctx, func() { _ = s.Cancel() })() // what may prompt may cancel
	for event, err := range s.Events(context.WithoutCancel(ctx), first-1) {
		if err != nil {
			return api.Done{}, err
		} else if hear != nil {
			hear(event)
		}
		if event.Done != nil {
			return *event.Done, nil
		}
	}
	return api.Done{}, errStopped
}

// Pending returns the api.EventApproval of each open approval, the oldest first.
func (s *Session) Pending() []Event {
	t := s.host.turnOf(s.id)
	if t == nil {
		return []Event{}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return append([]Event{}, t.pending...)
}

// Answer settles an open approval, with api.Once, api.Session or api.No. One that is not open gives ErrNotFound.
// A question whose yes would go beyond the Cap is never opened: the Host refuses it, with a warning.
func (s *Session) Answer(answer api.Answer) error {
	switch _, err := s.drivable(); {
	case err != nil:
		return err
	case !s.who.Approver:
		return refuse(ErrForbidden, "you may not answer approvals")
	case answer.Choice == api.Always:
		return refuse(ErrForbidden, "only the owner can save an approval, in a terminal\nAnswer once or session.")
	case !slices.Contains([]api.Choice{api.Once, api.Session, api.No}, answer.Choice):
		return refuse(ErrInvalid, "%.40q is not an answer\nUse once, session or no.", answer.Choice)
	case len(answer.Note) > maxNote:
		return refuse(ErrInvalid, "the note has %d bytes, and the limit is %d", len(answer.Note), maxNote)
	}
	if t := s.host.turnOf(s.id); t != nil && t.answer(s.who, answer) {
		return nil
	}
	return refuse(ErrNotFound, "no approval is open for the call %.80q", answer.Call)
}

// Cancel interrupts the turn, without waiting for its api.EventDone. With no turn it does nothing.
func (s *Session) Cancel() error {
	_, err := s.drivable()
	if t := s.host.turnOf(s.id); err == nil && t != nil {
		t.cancel(errors.New("interrupted"))
	}
	return err
}
