package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/supervisor/internal/settings"
	"bulkhead/workers/sdk/whole"
	"bulkhead/workers/sdk/wire"
)

// nameFile holds a session's name beside its ledger, so that a console finds it without reading any.
const nameFile, maxName = "name", 200

// session is what its agents share.
type session struct {
	// home is the site of the user's own workspace.
	home   *site
	main   *actor
	ledger *ledger.Ledger
	// latest is the settings as of the latest change, and way is to their model. Both change only between turns.
	latest settings.Settings
	way
	side       func() (way, error)
	sideWorker atomic.Pointer[pool.Worker]
	memory     func() string
	schemas    schemas
	// bare says that there is no model: the client makes the calls.
	resumed, bare bool

	calls atomic.Int64
	mode  atomic.Pointer[policy.Mode]
	// boarding is held during a call that may change the board.
	boarding sync.Mutex
	board    atomic.Pointer[[]byte]
}

func storeIn(dirs api.Place) ledger.Store {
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
	n := &session{bare: which.Bare}
	_, err := set.Credentials() // the user hears of a fault now, and not the model at its first command
	if err == nil && !n.bare {
		n.way, err = s.reachBoth(ctx, set)
	}
	if err != nil {
		return err
	}
	// The lock comes first: a site has its session's scratch folder, and removes it.
	from, err := s.choose(storeIn(set.Dirs), which)
	if err != nil {
		return err
	}
	if err := s.setUp(ctx, from.id, true); err != nil {
		return err // the lock ends with this supervisor
	}
	n.home, n.latest = s.site, s.site.settings
	n.main = &actor{session: n, site: n.home, role: wire.Role{Tools: n.latest.Tools}, places: make(chan struct{}, maxSiblings), briefly: n.latest.Brief}
	n.side = sync.OnceValues(func() (way, error) { return reachFor(ctx, n.home.settings, "side", s.console, s.log) })
	n.memory = sync.OnceValue(func() string { return n.home.recall(ctx) })
	s.running.Go(func() { n.memory() })
	// A trusted project may choose the model.
	if set := n.home.trust.InForce; n.bare {
		n.home.journal.command = []string{"mcp", "serve"}
	} else if set["model"].Value != nil || set["reasoning"].Value != nil || set["max_output_tokens"].Value != nil {
		if n.way, err = s.reachBoth(ctx, n.latest); err != nil {
			return err
		}
	}
	if err := n.main.begin(from, which.By); err != nil {
		return err
	}
	s.session = n
	n.home.watchStart(ctx)
	s.meet(ctx)
	if err := n.home.openPorts(ctx); err != nil {
		return err
	}
	s.console.warn(n.endpoint.Warnings()...)
	if from.tree != "" {
		if text, err := n.main.enterTree(ctx, treeRequest{Name: from.tree, Old: true}); err == nil {
			s.console.warn(text)
		} else {
			s.console.warn("this session has left its worktree, and works in your workspace again: " + err.Error())
			if err := n.main.move(n.home); err != nil {
				return err
			}
		}
	}
	// The agent reads the history while the user types. A turn tries again, and reports a failure.
	if n.resumed && n.main.rebuildAgent(ctx) != nil && n.main.agent != nil {
		n.main.agent.Kill(errors.New("its history is not whole"))
	}
	return nil
}

// begin records this opening, and settles what the history left unfinished.
func (a *actor) begin(from *origin, by string) (err error) {
	store := storeIn(a.settings.Dirs)
	if a.resumed = from.ledger != nil || from.parent != ""; from.ledger == nil {
		if from.ledger, _, err = store.Open(a.id, 0, a.settings.Vault.RedactJSON, from.pickUp); err != nil {
			return err
		}
		a.journal.unused = store.File(a.id, "")
	}
	a.ledger, a.journal.ledger, a.journal.epoch = from.ledger, from.ledger, from.epoch
	a.mode.Store(new(cmp.Or(a.latest.Mode, from.mode, policy.ModeAgent)))
	opened := a.describe()
	opened.Parent, opened.SetAside, opened.By = from.parent, from.setAside, by
	if err := record(a.site, ledger.Supervisor, kindOpen, "", opened); err != nil {
		return err
	}
	if from.parent != "" {
		if err := from.fork(store); err != nil {
			return err
		}
		a.journal.unused, a.journal.epoch = "", from.epoch
	}
	a.seen = from.seen
	a.calls.Store(int64(from.calls))
	a.board.Store(&from.board)
	mode := cmp.Or(a.latest.Mode, from.mode, policy.ModeAgent) // a fork has only now learnt its parent's
	a.mode.Store(&mode)
	if opened.Mode = string(mode); mode != cmp.Or(from.mode, policy.ModeAgent) {
		if err := record(a.site, ledger.User, kindMode, "", promptRecord{Text: opened.Mode}); err != nil {
			return err
		}
	}
	a.console.emit(api.Event{Type: api.EventSession, Session: &opened.SessionInfo})
	a.console.warn(slices.Concat(a.warnings, a.project.Warnings)...)
	if from.setAside != "" {
		a.console.warn("the ledger's last record was cut short, and has been dropped\nEvery whole record is kept. The dropped bytes are in " + from.setAside)
	}
	for _, r := range from.unfinished {
		call, err := bodyOf[callRecord](r)
		if err != nil {
			return err
		}
		text := "The call did not run: " + call.Reason
		if call.Verdict == allowed {
			text = "Bulkhead stopped while this call was running. " + outcomeUnknown
			a.console.warn(fmt.Sprintf("a call to %s was running when this session stopped\nIt may or may not have taken effect. It is not repeated, and the model is told so.", call.Tool))
		}
		result := resultRecord{Outcome: wire.Outcome{Ref: call.Ref, Text: text, IsError: true}}
		if err := recordFor(a.site, r.Agent, ledger.Supervisor, kindResult, call.ID, result); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) describe() openRecord {
	opened := s.home.opening()
	name, _ := os.ReadFile(storeIn(s.latest.Dirs).File(s.home.id, nameFile)) // most have none
	opened.Name, opened.Resumed, opened.Provider, opened.Model = string(name), s.resumed, s.model.Provider, s.model.ID
	opened.Profile, opened.Mode, opened.SideJobs = s.latest.Profile.String(), string(*s.mode.Load()), s.latest.Accounts.SideJobs
	return opened
}

// rename names the session, or with an empty name takes its name away.
func (s *session) rename(name string) error {
	if name = strings.Join(strings.Fields(name), " "); len(name) > maxName {
		return usage(fmt.Errorf("a session's name has at most %d bytes", maxName))
	}
	name = s.latest.Vault.Redact(name)
	err := errors.Join(record(s.home, ledger.User, kindRename, "", promptRecord{Text: name}),
		whole.WriteFile(storeIn(s.latest.Dirs).File(s.home.id, nameFile), []byte(name), 0o600))
	if err == nil {
		s.home.console.emit(api.Event{Type: api.EventSession, Session: new(s.describe().SessionInfo)})
	}
	return err
}
