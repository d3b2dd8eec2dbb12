package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"bulkhead/policy"
	"bulkhead/sandbox/terms"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/workers/sdk/link"
	"bulkhead/workers/sdk/wire"
)

const (
	// syncTime bounds one exchange between the shell and the applier.
	syncTime = 10 * time.Minute
	// syncEvery is their pace during the user's own command.
	syncEvery = time.Second

	restarted = "the shell was restarted, and its jobs ended: git's hooks or config changed outside the sandbox"
	unsynced  = "git's work in the sandbox has not reached your repository. It is kept, and tried again with the next command\n"
)

type repos struct {
	mu sync.Mutex
	// begun is set by the first command.
	begun bool
	// briefed holds, by worker, the facts that it was last told.
	briefed sync.Map
	// stop ends the syncing that goes on during the user's own command.
	stop func()
	// stamps is the latest from the survey or the applier, until the warden has been told of them.
	stamps atomic.Pointer[[][]byte]
}

// gitState is what it finds.
type gitState struct {
	// Changed says that there are values to carry.
	Changed bool
	// Rewired says that the user's config or hooks have changed, and Breached that the host has replaced a guarded path.
	Rewired, Breached bool
	Notes             []string
	Stamps            [][]byte
	// Skipped says that the shell declined a command, and Watched that the warden found nothing after one.
	Skipped, Watched bool
}

// lookAtGit has a worker compare the repositories with what it last saw. It starts no process.
func (w *site) lookAtGit(ctx context.Context, v *visit, row policy.Row, worker *pool.Worker) (gitState, error) {
	var brief json.RawMessage
	known := w.known.Load()
	now := [2]any{worker, known}
	if told, _ := w.repos.briefed.Swap(row.Worker, now); told != now {
		brief = w.plan(row).Briefing
	}
	state, err := serviceOn[gitState](ctx, w, worker, wire.Scope{}, "git_look", brief)
	for _, note := range state.Notes {
		v.note(refusalBudget.Cut(note))
	}
	if row == policy.Applier() && err == nil {
		w.repos.stamps.Store(&state.Stamps)
	}
	return state, err
}

// applier returns that worker, whose grant changes only with the facts.
func (w *site) applier(ctx context.Context) (*pool.Worker, error) {
	live := w.pool.Live(policy.Applier().Worker)
	if told, _ := w.repos.briefed.Load(policy.Applier().Worker); told == [2]any{live, w.known.Load()} {
		return live, nil
	}
	return w.pool.Get(ctx, w.plan(policy.Applier()))
}

// syncBefore checks the guards on git's files, and brings the shell's private repositories up to date.
func (w *site) syncBefore(ctx context.Context, v *visit) error {
	facts, shell := w.facts(), v.row == policy.Shell()
	if !facts.Mounts || !shell && !v.row.Extras.Has(policy.History) {
		return nil
	}
	w.repos.mu.Lock()
	defer w.repos.mu.Unlock()
	if shell && !w.repos.begun {
		w.repos.begun = true
		for _, note := range facts.Repos.Notes {
			v.note(note)
		}
	}
	if !facts.Repos.Found {
		return nil
	}
	// bash checks its own guards, before and after the command.
	if told, _ := w.repos.briefed.Load(v.row.Worker); v.settled && v.Tool == "bash" && told == [2]any{v.worker, w.known.Load()} {
		return nil
	}
	ours, theirs, err := w.lookBoth(ctx, v, shell && !v.settled)
	if err == nil && (ours.Breached || theirs.Rewired) {
		ours.Changed, err = true, w.resurvey(ctx, v, ours.Breached)
	}
	if err != nil || !shell {
		return err
	}
	if ours.Changed || theirs.Changed {
		w.exchange(ctx, v, v.worker)
	}
	if v.Tool == "exec" {
		w.keepSyncing(ctx, v)
	}
	return nil
}

func (w *site) lookBoth(ctx context.Context, v *visit, both bool) (ours, theirs gitState, err error) {
	var errs [2]error
	var looking sync.WaitGroup
	if both && w.facts().Repos.Served {
		looking.Go(func() {
			var applier *pool.Worker
			if applier, errs[1] = w.applier(ctx); errs[1] == nil {
				theirs, errs[1] = w.lookAtGit(ctx, v, policy.Applier(), applier)
			}
		})
	}
	ours, errs[0] = w.lookAtGit(ctx, v, v.row, v.worker)
	looking.Wait()
	return ours, theirs, errors.Join(errs[:]...)
}

// resurvey works out the repositories again, and gives the visit a worker that guards them as they now are.
func (w *site) resurvey(ctx context.Context, v *visit, breached bool) error {
	if breached {
		v.worker.Kill(errors.New("git's files were replaced"))
	}
	q, err := w.query()
	if err != nil {
		return err
	}
	facts, err := w.survey(ctx, w.facts().Isolation.Backend, q)
	if err != nil {
		v.worker.Kill(err)
		return err
	}
	w.learn(func(known *terms.View) { known.Repos = facts.Repos })
	w.repos.stamps.Store(&facts.Repos.Stamps)
	plan, old := w.plan(v.row), v.worker
	if v.worker, err = w.pool.Get(ctx, plan); err != nil {
		return err
	}
	if v.scope = plan.Scope; v.worker != old && v.row == policy.Shell() {
		v.note(restarted)
	}
	_, err = w.lookAtGit(ctx, v, v.row, v.worker)
	return err
}

func (w *site) keepSyncing(ctx context.Context, v *visit) {
	done := make(chan struct{})
	var running sync.WaitGroup
	w.repos.stop = func() { close(done); running.Wait() }
	running.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(syncEvery):
			}
			ours, theirs, err := w.lookBoth(ctx, v, true)
			if err != nil || ours.Breached || (ours.Changed || theirs.Changed) && !w.exchange(ctx, v, v.worker) {
				return // syncAfter deals with it
			}
		}
	})
}

// syncAfter puts what the shell's git did into the user's repositories, even if the shell has died.
func (w *site) syncAfter(ctx context.Context, v *visit) {
	if v.row.Worker != policy.Shell().Worker || !w.facts().Repos.Served {
		return
	}
	w.repos.mu.Lock()
	defer w.repos.mu.Unlock()
	if stop := w.repos.stop; stop != nil {
		w.repos.stop = nil
		stop()
	}
	after := &visit{row: policy.Shell(), worker: v.worker}
	state, err := v.found, error(nil)
	if !v.told {
		state, err = w.lookAtGit(ctx, v, after.row, v.worker)
	}
	if err != nil || state.Breached {
		state.Changed, err = true, w.resurvey(ctx, after, true)
	}
	if state.Breached {
		v.note(restarted)
	}
	if err != nil {
		v.note(unsynced + err.Error())
	} else if state.Changed {
		w.exchange(ctx, v, after.worker)
	}
}

// exchange joins the shell to the applier, and reads nothing of what passes.
func (w *site) exchange(ctx context.Context, v *visit, shell *pool.Worker) bool {
	ctx, cancel := w.within(ctx, syncTime)
	defer cancel()
	var near, far *link.Pipe
	start := link.PipeStart{Name: "git_sync", Args: json.RawMessage("{}")}
	applier, err := w.applier(ctx)
	if err == nil {
		_, err = w.lookAtGit(ctx, v, policy.Applier(), applier)
	}
	if err == nil {
		far, err = applier.Pipe(ctx, start)
	}
	if err == nil {
		near, err = shell.Pipe(ctx, start)
	}
	if err == nil {
		go func() {
			_, _ = io.Copy(far, near) // the applier reports a stream that ends early
			_ = far.CloseWrite()
		}()
		_, err = io.Copy(near, far)
	}
	if err == nil {
		_, err = w.lookAtGit(ctx, v, policy.Applier(), applier)
	}
	if err != nil {
		v.note(refusalBudget.Cut(unsynced + err.Error()))
	}
	return err == nil
}
