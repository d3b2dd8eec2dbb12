package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/supervisor/internal/settings"
	"bulkhead/workers/sdk/wire"
)

const (
	// toolTime is how long any call but a shell command may take.
	toolTime = 2 * time.Minute
	// agentChannels is how many connections to the gateway the agent may hold.
	agentChannels = 16
)

// site is where work is done: a workspace, its settings, and workers in sandboxes on it.
type site struct {
	settings settings.Settings
	programs programs
	facts    sandbox.Facts
	launcher *launcher.Launcher
	pool     *pool.Pool
	project  wire.Project
	// trust is the state of the project's settings, and warnings what the user must hear of them.
	trust    api.ProjectSettings
	warnings []string

	inspections atomic.Int64
}

// programs holds the paths of Bulkhead's programs.
type programs struct{ console, supervisor, agent, worker string }

func findPrograms() (programs, error) {
	var p programs
	var errs [4]error
	p.console, errs[0] = api.Program("bulkhead")
	p.supervisor, errs[1] = api.Program("bulkhead-supervisor")
	p.agent, errs[2] = api.Program("bulkhead-agent")
	p.worker, errs[3] = api.Program("bulkhead-worker")
	return p, errors.Join(errs[:]...)
}

// query is what the backends are asked. It makes Bulkhead's own folders, since
// a path that does not exist cannot be kept from a worker.
func query(set settings.Settings, p programs, id ledger.ID) (sandbox.Query, error) {
	own := []string{set.Dirs.Config, set.Dirs.State, set.Dirs.Cache}
	for _, dir := range own {
		// Settings may well be absent from a read-only home, where no worker can make them either.
		if err := os.MkdirAll(dir, 0o700); err != nil && dir != set.Dirs.Config {
			return sandbox.Query{}, fmt.Errorf("cannot make Bulkhead's folder: %w\nSet XDG_STATE_HOME and XDG_CACHE_HOME to folders that you can write.", err)
		}
	}
	return sandbox.Query{
		Workspace: set.Workspace, Program: p.worker, Environ: set.Environ,
		AllowRead: set.AllowRead, AllowWrite: set.AllowWrite, AllowEnv: set.AllowEnv,
		Own:      slices.Concat(own, set.AuthorityFiles, []string{p.console, p.supervisor, p.agent, p.worker}),
		CacheDir: set.Dirs.Cache, Session: string(id),
	}, nil
}

// setUp makes the server's site, if it has none. With withAgent the agent
// starts meanwhile, since it needs nothing from the workspace.
func (s *server) setUp(ctx context.Context, id ledger.ID, withAgent bool) (err error) {
	if s.site != nil || s.stackErr != nil {
		return s.stackErr
	}
	w := &site{settings: s.stack.Settings()}
	if w.programs, err = findPrograms(); err != nil {
		return err
	}
	first, err := query(w.settings, w.programs, id)
	if err != nil {
		return err
	}
	w.launcher = launcher.New(w.programs.worker)
	w.pool = pool.New(w.launcher, w.settings.Dirs.State, s.log)
	defer func() {
		if err != nil {
			w.close()
		}
	}()
	if err := w.choose(ctx, first); err != nil {
		return err
	}
	var starting sync.WaitGroup
	defer starting.Wait()
	if plan := w.plan(policy.Agent()); withAgent {
		starting.Go(func() { _, _ = w.pool.Get(ctx, plan) }) // the turn tries again, and reports a failure
	}

	read, err := w.inspect(ctx, wire.Call{Tool: wire.ToolProject, Args: []byte("{}"), Scope: scopeOf(w.facts, w.plan(policy.Inspector()).Grant)})
	if err != nil {
		return err
	}
	if read.IsError || read.Project == nil {
		return usage(fmt.Errorf("cannot read the project's settings: %.500s", read.Text))
	}
	w.project = *read.Project
	if w.settings, w.trust, w.warnings, err = s.stack.WithProject(w.project.Settings); err != nil {
		return err
	}
	// Trusted project settings may grant more.
	second, err := query(w.settings, w.programs, id)
	if err == nil && !slices.Equal(granted(first), granted(second)) {
		starting.Wait()
		err = w.choose(ctx, second)
	}
	if err == nil {
		s.site = w
	}
	return err
}

func (w *site) choose(ctx context.Context, q sandbox.Query) error {
	facts, err := w.launcher.Choose(ctx, w.settings.Sandbox, q)
	if refusal, ok := errors.AsType[*launcher.Refusal](err); ok && refusal.Unavailable == nil {
		return usage(err)
	} else if err == nil {
		w.facts = facts
	}
	return err
}

func granted(q sandbox.Query) []string {
	return slices.Concat(q.AllowRead, []string{""}, q.AllowWrite, []string{""}, q.AllowEnv)
}

// plan is the only place where a row becomes a worker to start.
func (w *site) plan(row policy.Row) pool.Plan {
	plan := pool.Plan{Name: row.Worker, Program: w.programs.worker, Grant: sandbox.Derive(w.facts, row)}
	if row == policy.Agent() {
		plan.Program, plan.Channels = w.programs.agent, agentChannels
	}
	return plan
}

// inspect has the read-only inspector look at the workspace, which the supervisor never opens.
func (w *site) inspect(ctx context.Context, call wire.Call) (wire.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, toolTime)
	defer cancel()
	worker, err := w.pool.Get(ctx, w.plan(policy.Inspector()))
	if err != nil {
		return wire.Result{}, err
	}
	call.ID = strconv.FormatInt(w.inspections.Add(1), 10)
	return worker.Run(ctx, call, func(string) {})
}

func (w *site) close() {
	w.pool.Close()
	w.launcher.Close()
	_ = os.RemoveAll(w.facts.Scratch) // it is in the cache, which may be cleared at any time
}

// scopeOf restates a grant for the file tools.
func scopeOf(facts sandbox.Facts, grant sandbox.Grant) wire.Scope {
	scope := wire.Scope{Workspace: facts.Workspace}
	for _, mount := range grant.Mounts {
		switch mount.Access {
		case sandbox.Hidden:
			scope.Hidden = append(scope.Hidden, mount.Path)
			continue
		case sandbox.ReadWrite:
			scope.Write = append(scope.Write, mount.Path)
		case sandbox.ReadOnly:
			if sandbox.Within(mount.Path, scope.Write...) {
				scope.Protected = append(scope.Protected, mount.Path)
			}
		}
		scope.Read = append(scope.Read, mount.Path)
		if mount.Purpose == sandbox.ForScratch {
			scope.Scratch = mount.Path
		}
	}
	return scope
}
