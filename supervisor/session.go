package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bulkhead/supervisor/api"
	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/settings"
	"bulkhead/workers/sdk/wire"
)

// nameFile holds a session's name beside its ledger, so that a console finds it without reading any.
const nameFile, maxName = "name", 200

// session is one conversation, and all that must be remembered of it.
type session struct {
	*site
	ledger  *ledger.Ledger
	model   wire.Model
	gateway *egress.Gateway
	agent   *agent
	schemas schemas
	resumed bool

	// calls changes only on the turn's own goroutine.
	calls int

	mu sync.Mutex
	// seen holds each file's hash as the model last saw it.
	seen map[string]string
}

func storeIn(dirs settings.Dirs) ledger.Store {
	return ledger.Store(filepath.Join(dirs.State, "sessions"))
}

func (s *server) open(ctx context.Context, which api.Open) error {
	if s.stackErr != nil {
		return s.stackErr
	}
	if s.site != nil {
		return errors.New("a session must be opened first, and only once")
	}
	set := s.stack.Settings()
	model, endpoint, gateway, err := s.reach(ctx, set)
	if err == nil {
		_, err = set.Credentials() // the user hears of a fault now, and not the model at its first command
	}
	if err != nil {
		return err
	}
	n := &session{model: model, gateway: gateway}
	// The lock comes first: a site has its session's scratch folder, and removes it.
	from, err := s.choose(storeIn(set.Dirs), which)
	if err != nil {
		return err
	}
	if err := s.setUp(ctx, from.id, true); err != nil {
		return err // the lock ends with this supervisor
	}
	n.site = s.site
	// A trusted project may choose the model.
	if set := n.trust.InForce; set["model"].Value != nil || set["reasoning"].Value != nil || set["max_output_tokens"].Value != nil {
		if n.model, endpoint, n.gateway, err = s.reach(ctx, n.settings); err != nil {
			return err
		}
	}
	if err := n.begin(from); err != nil {
		return err
	}
	s.session = n
	n.watchStart(ctx)
	s.console.warn(endpoint.Warnings()...)
	// The agent reads the history while the user types. A turn tries again, and reports a failure.
	if n.resumed && n.rebuildAgent(ctx) != nil && n.agent != nil {
		n.agent.Kill(errors.New("its history is not whole"))
	}
	return n.openPorts(ctx)
}

// begin records this opening, and settles what the history left unfinished.
func (s *session) begin(from *origin) (err error) {
	store := storeIn(s.settings.Dirs)
	if s.resumed = from.ledger != nil || from.parent != ""; from.ledger == nil {
		if from.ledger, _, err = store.Open(s.id, 0, s.settings.Vault.RedactJSON, from.pickUp); err != nil {
			return err
		}
		s.journal.unused = store.File(s.id, "")
	}
	s.ledger, s.journal.ledger, s.journal.epoch = from.ledger, from.ledger, from.epoch
	opened := s.describe()
	opened.Parent, opened.SetAside = from.parent, from.setAside
	if err := record(s.site, ledger.Supervisor, kindOpen, "", opened); err != nil {
		return err
	}
	if from.parent != "" {
		if err := from.fork(store); err != nil {
			return err
		}
		s.journal.unused, s.journal.epoch = "", from.epoch
	}
	s.calls, s.seen = from.calls, from.seen
	s.console.emit(api.Event{Type: api.EventSession, Session: &opened.SessionInfo})
	s.console.warn(slices.Concat(s.warnings, s.project.Warnings)...)
	if from.setAside != "" {
		s.console.warn("the ledger's last record was cut short, and has been dropped\nEvery whole record is kept. The dropped bytes are in " + from.setAside)
	}
	for _, r := range from.unfinished {
		call, err := bodyOf[callRecord](r)
		if err != nil {
			return err
		}
		text := "The call did not run: " + call.Reason
		if call.Verdict == allowed {
			text = "Bulkhead stopped while this call was running. " + outcomeUnknown
			s.console.warn(fmt.Sprintf("a call to %s was running when this session stopped\nIt may or may not have taken effect. It is not repeated, and the model is told so.", call.Tool))
		}
		result := resultRecord{Outcome: wire.Outcome{Ref: call.Ref, Text: text, IsError: true}}
		if err := record(s.site, ledger.Supervisor, kindResult, call.ID, result); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) describe() openRecord {
	opened := s.opening()
	name, _ := os.ReadFile(storeIn(s.settings.Dirs).File(s.id, nameFile)) // most have none
	opened.Name, opened.Resumed, opened.Provider, opened.Model = string(name), s.resumed, s.model.Provider, s.model.ID
	return opened
}

// rename names the session, or with an empty name takes its name away.
func (s *server) rename(name string) error {
	if name = strings.Join(strings.Fields(name), " "); s.session == nil || len(name) > maxName {
		return usage(fmt.Errorf("only an open session can be named, with at most %d bytes", maxName))
	}
	name = s.site.settings.Vault.Redact(name)
	err := errors.Join(record(s.site, ledger.User, kindRename, "", promptRecord{Text: name}),
		os.WriteFile(storeIn(s.site.settings.Dirs).File(s.site.id, nameFile), []byte(name), 0o600))
	if err == nil {
		s.console.emit(api.Event{Type: api.EventSession, Session: new(s.session.describe().SessionInfo)})
	}
	return err
}

// saw notes that the model now knows a file as it stands.
func (s *session) saw(file *wire.FileHash) {
	if file != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.seen[file.Path] = file.Hash
	}
}

// stale says why a change must not be made from what the model knows, if so.
func (s *session) stale(change wire.Change) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch hash, read := s.seen[change.Path]; {
	case change.Before == "" || change.Before == hash:
		return nil
	case read:
		return fmt.Errorf("%s has changed since it was read. Read it again first.", change.Path)
	default:
		return fmt.Errorf("%s exists and has not been read in this session. Read it first.", change.Path)
	}
}
