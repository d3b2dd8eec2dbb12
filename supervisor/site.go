package supervisor

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"bulkhead/policy"
	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/terms"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/supervisor/internal/rules"
	"bulkhead/supervisor/internal/settings"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

// common is what the user's workspace shares with its worktrees.
type common struct {
	id       ledger.ID
	console  *console
	log      *slog.Logger
	programs programs
	rules    *rules.Set
	// attended says that the console can answer approvals.
	attended bool
	// refused counts what needed an approval in this turn, and did not get one.
	refused atomic.Int64
	journal journal
	// serial numbers the supervisor's own calls and questions.
	serial atomic.Int64
	// sites has each open *site as a key, and current is that of the session's own agent.
	sites   sync.Map
	current atomic.Pointer[site]
	// offers has each extension's pinned tools, met what closes when its greeting is over, and introduced how each worker's start went.
	offers, met, introduced sync.Map
}

// site is where work is done: a workspace, its settings, and workers in sandboxes on it.
type site struct {
	*common
	// tree names the worktree that this is, if it is one, and outer is the site that it was entered from.
	tree     string
	outer    *site
	settings settings.Settings
	machines
	pool    *pool.Pool
	project wire.Project
	// trust is the state of the project's settings, and warnings what the user must hear of them.
	trust    api.ProjectSettings
	warnings []string

	// known is replaced whole, and changing guards that.
	known    atomic.Pointer[knowledge]
	changing sync.Mutex

	network     network
	repos       repos
	warden      warden
	checkpoints checkpoints
	ports       ports
	// lending lets one request for a key be in memory at a time.
	lending sync.Mutex
	// floor is held alone by a call that writes or executes, whichever agent made it.
	floor sync.RWMutex
	// embeddings is how many more requests the store may make.
	embeddings atomic.Int64
}

// knowledge is facts, and the plans that have been made from them so far.
type knowledge struct {
	facts terms.View
	plans sync.Map
}

// facts is what is known of the machine now.
func (w *site) facts() terms.View { return w.known.Load().facts }

// learn changes the facts. change must replace a slice, not write into it. A
// worker whose grant changes with them is restarted by its next call.
func (w *site) learn(change func(*terms.View)) {
	w.changing.Lock()
	defer w.changing.Unlock()
	facts := w.facts()
	change(&facts)
	w.known.Store(&knowledge{facts: facts})
}

// query is what the backends are asked. It makes Bulkhead's own folders, since
// a path that does not exist cannot be kept from a worker.
func query(set settings.Settings, p programs, id ledger.ID) (terms.Query, error) {
	own := []string{set.Dirs.Config, set.Dirs.State, set.Dirs.Cache}
	for _, dir := range own {
		// Settings may well be absent from a read-only home, where no worker can make them either.
		if err := os.MkdirAll(dir, 0o700); err != nil && dir != set.Dirs.Config {
			return terms.Query{}, fmt.Errorf("cannot make Bulkhead's folder: %w\nSet XDG_STATE_HOME and XDG_CACHE_HOME to folders that you can write.", err)
		}
	}
	return terms.Query{
		Workspace: set.Workspace, Program: p.worker(), Environ: set.Environ,
		AllowRead: set.AllowRead, AllowWrite: set.AllowWrite, AllowEnv: set.AllowEnv,
		Own:      slices.Concat(own, set.AuthorityFiles, p.all()),
		CacheDir: set.Dirs.Cache, Session: string(id), DataDir: filepath.Join(set.ProjectDir(), "data"),
		StoreDir: filepath.Join(set.Dirs.State, "store"), Documents: set.Documents,
		Hide: set.Hide, WarmCaches: set.WarmCaches, Signing: set.AllowSigning, SSHAgent: set.AllowSSHAgent, Limits: set.Limits,
		Packages: slices.Contains(set.AllowHost, settings.Packages) ||
			slices.ContainsFunc(set.Extensions, func(e resolved.Extension) bool { return slices.Contains(e.Hosts, settings.Packages) }),
		Named: set.Named, Options: set.Options,
	}, nil
}

// query adds the paths that the user has granted in answer to a question.
func (w *site) query() (terms.Query, error) {
	q, err := query(w.settings, w.programs, w.id)
	q.TreesDir, q.Worktree = w.settings.Dirs.State+"-worktrees", w.tree
	for _, rule := range w.rules.All() {
		if rule.Write != "" {
			q.SavedWrite = append(q.SavedWrite, rule.Write)
		} else if rule.Read != "" {
			q.SavedRead = append(q.SavedRead, rule.Read)
		}
	}
	return q, err
}

func newSite(shared *common, set settings.Settings, starter *launcher.Launcher) *site {
	w := &site{common: shared, settings: set, machines: machines{launcher: starter}, pool: pool.New(starter, set.Dirs.State, shared.log)}
	w.known.Store(&knowledge{})
	w.pool.Prepare = w.prepare
	return w
}

// setUp makes the server's site, if it has none. With withAgent the agent
// starts meanwhile, since it needs nothing from the workspace.
func (s *server) setUp(ctx context.Context, id ledger.ID, withAgent bool) (err error) {
	if s.site != nil || s.stackErr != nil {
		return s.stackErr
	}
	shared := &common{id: id, console: s.console, log: s.log, programs: s.programs, attended: withAgent && s.role >= api.Approver}
	w := newSite(shared, s.stack.Settings(), s.launcher)
	w.remote, w.warden.brief = s.remote, !withAgent
	if w.rules, err = rules.Load(w.settings.ProjectDir()); err != nil {
		return usage(err)
	}
	first, _ := w.query() // choose reports a failure
	defer func() {
		if err != nil {
			w.close()
			s.launcher = launcher.New(s.programs.worker())
			s.reachRemote(ctx)
		}
	}()
	// encoding/json learns the types while the launcher looks at the machine.
	go ledger.Marshal([]any{launcher.Reply{}, wire.CallIn{}, wire.CallOut{}, wire.AgentIn{}, wire.AgentOut{}, api.Event{}}) //nolint:errcheck // Nothing is wanted of it.
	if err := w.choose(ctx); err != nil {
		return err
	}
	var starting sync.WaitGroup
	defer starting.Wait()
	early := w.plan(policy.Agent())
	if !withAgent {
		early = w.plan(policy.Warden())
	}
	starting.Go(func() { _, _ = w.pool.Get(ctx, early) }) // its first use tries again, and reports a failure
	// Without an agent, only the project's settings matter.
	if withAgent || !w.facts().NoSettings {
		if w.project, err = w.readProject(ctx); err != nil {
			return err
		}
	}
	if w.settings, w.trust, w.warnings, err = s.stack.WithProject(w.project.Settings); err != nil {
		return err
	}
	// Trusted project settings may grant more.
	second, err := w.query()
	if err == nil && !reflect.DeepEqual(first, second) {
		starting.Wait()
		err = w.choose(ctx)
	}
	// Only instructions that could be a hidden file wait for the warden.
	if err == nil && withAgent && (w.project.Linked || len(w.settings.Hide) > 0) {
		var again wire.Project
		if err = w.watchBefore(ctx, &visit{row: policy.Inspector()}); err == nil {
			again, err = w.readProject(ctx)
		}
		w.project.Instructions, w.project.Briefing, w.project.Warnings = again.Instructions, again.Briefing, again.Warnings
	}
	if err != nil {
		return err
	}
	if facts := w.facts(); facts.Root != "" && !w.settings.Dirs.Chosen && !terms.Within(facts.Root, slices.Concat(facts.AllowRead, facts.AllowWrite)...) {
		w.warnings = append(w.warnings, fmt.Sprintf("this folder is part of a larger project, and tools see only this part\n"+
			"For all of it use --workspace %s, or --allow-read %[1]s. With --workspace . this is not offered.", facts.Root))
	}
	s.site = w
	w.sites.Store(w, nil)
	w.current.Store(w)
	return nil
}

func (w *site) readProject(ctx context.Context) (wire.Project, error) {
	read, err := w.inspect(ctx, wire.Call{Tool: wire.ToolProject, Args: []byte("{}"), Scope: w.plan(policy.Inspector()).Scope})
	if err != nil {
		return wire.Project{}, err
	} else if read.IsError || read.Project == nil {
		return wire.Project{}, usage(fmt.Errorf("cannot read the project's settings: %.500s", read.Text))
	}
	return *read.Project, nil
}

func (w *site) close() {
	w.sites.Delete(w)
	w.watchEnd()
	w.closePorts()
	w.closeNetwork()
	w.pool.Close()
	w.closeMachines()
}
