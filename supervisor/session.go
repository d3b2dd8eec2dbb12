package supervisor

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"bulkhead/supervisor/api"
	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/settings"
	"bulkhead/workers/sdk/wire"
)

// session is one conversation, and all that must be remembered of it.
type session struct {
	*site
	ledger  *ledger.Ledger
	model   wire.Model
	gateway *egress.Gateway
	agent   *agent
	schemas schemas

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
	store := storeIn(set.Dirs)
	id, err := chooseSession(store, which, set.Workspace)
	if err != nil {
		return usage(err)
	}
	n := &session{model: model, gateway: gateway, seen: map[string]string{}}
	if err := s.setUp(ctx, id, true); err != nil {
		return err
	}
	n.site = s.site
	// A trusted project may choose the model.
	if set := n.trust.InForce; set["model"].Value != nil || set["reasoning"].Value != nil || set["max_output_tokens"].Value != nil {
		if n.model, endpoint, n.gateway, err = s.reach(ctx, n.settings); err != nil {
			return err
		}
	}
	if err := n.begin(store, which != api.Open{}); err != nil {
		return err
	}
	s.session = n
	n.watchStart(ctx)
	s.console.warn(endpoint.Warnings()...)
	return n.openPorts(ctx)
}

// chooseSession finds the session to resume, or names a new one.
func chooseSession(store ledger.Store, which api.Open, workspace string) (ledger.ID, error) {
	switch {
	case which.Resume != "":
		id, err := store.Find(which.Resume)
		if err != nil {
			return "", err
		}
		// Only the user sets a workspace: a ledger does not.
		if was := workspaceOf(store, id); was != "" && was != workspace {
			return "", fmt.Errorf("session %s belongs to another workspace\nResume it with --workspace %s", id, was)
		}
		return id, nil
	case which.Continue:
		ids, err := store.List()
		if at := slices.IndexFunc(ids, func(id ledger.ID) bool { return workspaceOf(store, id) == workspace }); at >= 0 {
			return ids[at], nil
		}
		return "", errors.Join(fmt.Errorf("there is no session to continue in %s", workspace), err)
	}
	return ledger.NewID(), nil
}

// workspaceOf reads a session's first record. It is empty if that is damaged, or opens no conversation.
func workspaceOf(store ledger.Store, id ledger.ID) string {
	var first openRecord
	_, _ = store.Read(id, func(r ledger.Record) error {
		first, _ = bodyOf[openRecord](r)
		return errors.ErrUnsupported // any error ends the reading
	})
	if first.Command != nil {
		return ""
	}
	return first.Workspace
}

// begin opens the ledger, picks up what it holds, and records this opening.
func (s *session) begin(store ledger.Store, resumed bool) (err error) {
	var unfinished []callRecord
	var setAside string
	s.ledger, setAside, err = store.Open(s.id, s.settings.Vault.RedactJSON, func(r ledger.Record) error {
		s.journal.epoch = r.Epoch
		switch r.Kind {
		case kindPrompt:
			prompt, err := bodyOf[promptRecord](r)
			for _, one := range prompt.Attached {
				s.saw(one.Seen)
			}
			return err
		case kindCall:
			call, err := bodyOf[callRecord](r)
			number, _ := strconv.Atoi(strings.TrimPrefix(r.Call, "c"))
			s.calls, unfinished = max(s.calls, number), append(unfinished, call)
			return err
		case kindResult:
			result, err := bodyOf[resultRecord](r)
			s.saw(result.Seen)
			unfinished = slices.DeleteFunc(unfinished, func(call callRecord) bool { return call.ID == r.Call })
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.journal.ledger = s.ledger
	opened := s.opening()
	opened.Resumed, opened.Provider, opened.Model, opened.SetAside = resumed, s.model.Provider, s.model.ID, setAside
	if err := record(s.site, ledger.Supervisor, kindOpen, "", opened); err != nil {
		return err
	}
	s.console.emit(api.Event{Type: api.EventSession, Session: &opened.SessionInfo})
	s.console.warn(slices.Concat(s.warnings, s.project.Warnings)...)
	if setAside != "" {
		s.console.warn("the ledger's last record was cut short, and has been dropped\nEvery whole record is kept. The dropped bytes are in " + setAside)
	}
	for _, call := range unfinished {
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
