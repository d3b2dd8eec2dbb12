// Package host runs sessions for those who are not at a terminal: HTTP clients, schedules and chats.
// It trusts the Cap that it is handed, and nothing else that it is told.
//
// A session is a folder beside its ledger. It has a supervisor only while a prompt is answered, and that is never of the
// Owner role. Every accepted prompt gives one EventPrompt, then the events of api, and last exactly one api.EventDone,
// also for a slash command, a failure to start, or a server that was killed. After that the session takes the next prompt.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/storage"
	"bulkhead/supervisor/api"
)

const (
	// maxActive is the most sessions that are at work at once.
	maxActive = 64
	// maxUnused is how many sessions with no prompt yet one Cap's name may keep. A further one replaces the oldest.
	maxUnused = 256
)

// The kinds of refusal, for errors.Is.
var (
	// ErrNotFound is also the answer for a session of another workspace.
	ErrNotFound  = errors.New("not found")
	ErrForbidden = errors.New("beyond the cap")
	ErrBusy      = errors.New("the session is at work")
	ErrLimit     = errors.New("at a limit")
	ErrInvalid   = errors.New("bad input")
)

type refusal struct {
	kind error
	text string
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

func refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

// Supervisor is a running one, as package client gives it.
type Supervisor interface {
	Send(api.Request)
	Events() <-chan api.Event
	Err() error
	Close()
}

// Options is what the owner of the server has chosen.
type Options struct {
	// Flags are the server's own. Their profile and cost limit bound every Cap's.
	Flags api.Flags
	// Connect starts a supervisor. unheard gets the warnings that come while it closes, and release is called after that.
	Connect func(role api.Role, flags api.Flags, unheard func(string)) (_ Supervisor, release func(), _ error)
	// Secrets gives what is kept out of the events that no supervisor has redacted, such as a prompt's. It may be nil.
	Secrets func() []string
	// Log may be nil.
	Log *slog.Logger
}

// Host is safe for concurrent use, and several processes may each have one.
type Host struct {
	options Options
	store   string
	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup
	// starting spreads the starts of a crowd, whose workers would otherwise miss their deadlines together.
	starting chan struct{}
	// inspections has a value for each report that has a supervisor.
	inspections chan struct{}

	mu    sync.Mutex
	turns map[string]*turn
	// bells has, by session, what is closed at its next event.
	bells map[string]chan struct{}
	// unused has, by name, the sessions that were made and not yet prompted.
	unused map[string][]string
}

var errStopped = errors.New("the server stopped during this turn\nThe session is saved up to this point, and takes the next prompt.")

// New starts nothing. It removes the old sessions that never got a ledger, which --cleanup-storage does not see.
func New(options Options) (*Host, error) {
	store, err := history.Store()
	if err != nil {
		return nil, err
	}
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	h := &Host{options: options, store: string(store), turns: map[string]*turn{}, bells: map[string]chan struct{}{}, unused: map[string][]string{}}
	h.starting = make(chan struct{}, 2*runtime.NumCPU())
	h.inspections = make(chan struct{}, maxInspections)
	h.life, h.end = context.WithCancelCause(context.Background())
	entries, _ := os.ReadDir(h.store) // at first there is none
	for _, entry := range entries {
		s := &Session{host: h, id: entry.Name()}
		if _, err := os.Stat(s.file(ledgerFile)); !errors.Is(err, os.ErrNotExist) {
			continue
		} else if info, err := s.Info(); err == nil && info.Creator != "" && time.Since(info.Updated) > storage.Old {
			_ = os.RemoveAll(s.file("")) // the next start tries again
		}
	}
	return h, nil
}

func (h *Host) redact(text string) string {
	const shortest = 8
	if h.options.Secrets == nil {
		return text
	}
	// One may be part of another.
	for _, secret := range slices.SortedFunc(slices.Values(h.options.Secrets()), func(a, b string) int { return len(b) - len(a) }) {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return text
}

// Close interrupts every turn, and returns when their processes are gone.
func (h *Host) Close() {
	h.mu.Lock()
	h.end(errStopped)
	h.mu.Unlock()
	h.running.Wait()
}

// Create makes a session with all that the Cap allows. It starts no process, so a fault in the settings shows at the first prompt.
func (h *Host) Create(who Cap) (*Session, error) {
	if err := who.check(); err != nil {
		return nil, err
	}
	s := &Session{host: h, who: who, id: newID()}
	if err := os.MkdirAll(s.file(""), 0o700); err != nil {
		return nil, err
	} else if err := s.save(newRecord(who, h.options.Flags)); err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	unused := append(h.unused[who.Name], s.id)
	if len(unused) > maxUnused {
		oldest := &Session{host: h, id: unused[0]}
		if _, err := os.Stat(oldest.file(lockFile)); errors.Is(err, os.ErrNotExist) {
			_ = os.RemoveAll(oldest.file("")) // it holds only its record
		}
		unused = unused[1:]
	}
	h.unused[who.Name] = unused
	return s, nil
}

// Session finds a session of the Cap's workspace by its whole id. The Cap may read any of those. It may prompt, answer
// and cancel only in one that a Host made, with no more than this Cap allows.
func (h *Host) Session(who Cap, id string) (*Session, error) {
	s := &Session{host: h, who: who, id: id}
	if err := who.check(); err != nil {
		return nil, err
	} else if !idShape(id) || s.workspace() != who.Workspace {
		return nil, refuse(ErrNotFound, "there is no session %.80q", id)
	}
	return s, s.settle()
}

// List describes the sessions of the Cap's workspace, those of the terminal too, the one written last first.
func (h *Host) List(who Cap) ([]Info, error) {
	entries, err := os.ReadDir(h.store)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	all := []Info{}
	for _, entry := range entries {
		if s, err := h.Session(who, entry.Name()); err == nil {
			if info, err := s.Info(); err == nil && (info.Creator != "" || info.Prompt != "") {
				all = append(all, info)
			}
		}
	}
	slices.SortFunc(all, func(a, b Info) int { return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(b.ID, a.ID)) })
	return all, nil
}

// CancelAll interrupts the turns that were started under this name, as when it has lost its rights.
// With no name it ends everyone's.
func (h *Host) CancelAll(name, why string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, t := range h.turns {
		if name == "" || t.who.Name == name {
			t.cancel(errors.New(why))
		}
	}
}

func (h *Host) turnOf(id string) *turn {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.turns[id]
}

// bell is closed at the session's next event in this process.
func (h *Host) bell(id string) <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.bells[id] == nil {
		h.bells[id] = make(chan struct{})
	}
	return h.bells[id]
}

func (h *Host) ring(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if bell := h.bells[id]; bell != nil {
		close(bell)
		delete(h.bells, id)
	}
}

func (s *Session) file(name string) string { return filepath.Join(s.host.store, s.id, name) }
