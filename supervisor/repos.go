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
	// begun is done by the first command.
	begun sync.Once
	// briefed holds, by worker, the facts that it was last told.
	briefed sync.Map
	// stamps is the latest from the survey or the applier, until the warden has been told of them.
	stamps atomic.Pointer[[][]byte]
}

// gitState is what a worker finds when it compares the repositories with what it last saw. That starts no process.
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

// lookInside has a worker that works on the repositories look at them.
func (w *site) lookInside(ctx context.Context, v *visit, row policy.Row) (gitState, error) {
	var briefing json.RawMessage
	now := [2]any{v.worker, w.known.Load()}
	if told, _ := w.repos.briefed.Swap(v.row.Worker, now); told != now {
		briefing = w.plan(row).Briefing
	}
	state, err := serviceOn[gitState](ctx, w, v.worker, wire.Scope{}, "git_look", briefing)
	v.note(state.Notes...)
	return state, err
}

// lookOutside has the applier look at the user's own.
func (w *site) lookOutside(ctx context.Context, v *visit) (gitState, error) {
	state, err := service[gitState](ctx, w, policy.Applier(), "git_look", w.plan(policy.Applier()).Briefing)
	if v.note(state.Notes...); err == nil {
		w.repos.stamps.Store(&state.Stamps)
	}
	return state, err
}

// lookBoth is lookInside, and with both also lookOutside. Only the applier can say Rewired.
func (w *site) lookBoth(ctx context.Context, v *visit, both bool) (gitState, error) {
	var outside gitState
	var failed error
	var looking sync.WaitGroup
	if both {
		looking.Go(func() { outside, failed = w.lookOutside(ctx, v) })
	}
	inside, err := w.lookInside(ctx, v, v.row)
	looking.Wait()
	return gitState{Changed: inside.Changed || outside.Changed, Breached: inside.Breached, Rewired: outside.Rewired}, errors.Join(err, failed)
}

// syncBefore checks the guards on git's files, and brings the shell's private repositories up to date.
func (w *site) syncBefore(ctx context.Context, v *visit) error {
	facts, shell := w.facts(), v.row == policy.Shell()
	if !facts.Mounts || !shell && !v.row.Extras.Has(policy.History) {
		return nil
	}
	w.repos.mu.Lock()
	defer w.repos.mu.Unlock()
	if shell {
		w.repos.begun.Do(func() { v.note(facts.Repos.Notes...) })
	}
	// bash checks its own guards, before and after the command.
	told, _ := w.repos.briefed.Load(v.row.Worker)
	if !facts.Repos.Found || v.settled && v.Tool == "bash" && told == [2]any{v.worker, w.known.Load()} {
		return nil
	}
	state, err := w.lookBoth(ctx, v, shell && !v.settled && facts.Repos.Served)
	if err == nil && (state.Breached || state.Rewired) {
		state.Changed, err = true, w.resurvey(ctx, v, v.row, state.Breached)
	}
	if err == nil && shell && state.Changed {
		w.exchange(ctx, v)
	}
	if err == nil && v.Tool == "exec" && w.facts().Repos.Served {
		go w.keepSyncing(ctx, v)
	}
	return err
}

// resurvey works out the repositories again, and gives the visit a worker that guards them as they now are.
func (w *site) resurvey(ctx context.Context, v *visit, row policy.Row, breached bool) error {
	if breached {
		v.worker.Kill(errors.New("git's files were replaced"))
	}
	facts, err := w.survey(ctx, w.facts().Isolation.Backend)
	if err != nil {
		v.worker.Kill(err)
		return err
	}
	w.learn(func(known *terms.View) { known.Repos = facts.Repos })
	w.repos.stamps.Store(&facts.Repos.Stamps)
	plan, old := w.plan(row), v.worker
	if v.worker, err = w.pool.Get(ctx, plan); err != nil {
		return err
	}
	// A shell that died in a call is no news.
	if v.scope = plan.Scope; v.worker != old && row == policy.Shell() && !v.over {
		v.note(restarted)
	}
	_, err = w.lookInside(ctx, v, row)
	return err
}

// keepSyncing lasts until the visit is over, or until something is wrong, which syncAfter deals with.
func (w *site) keepSyncing(ctx context.Context, v *visit) {
	for going := true; going; {
		time.Sleep(syncEvery)
		w.repos.mu.Lock()
		if going = !v.over && ctx.Err() == nil; going {
			state, err := w.lookBoth(ctx, v, true)
			going = err == nil && !state.Breached && (!state.Changed || w.exchange(ctx, v))
		}
		w.repos.mu.Unlock()
	}
}

// syncAfter puts what the shell's git did into the user's repositories, even if the shell has died.
func (w *site) syncAfter(ctx context.Context, v *visit) {
	if v.row.Worker != policy.Shell().Worker || !w.facts().Repos.Served {
		return
	}
	w.repos.mu.Lock()
	defer w.repos.mu.Unlock()
	v.over = true
	state, err := v.found, error(nil)
	if !v.told {
		state, err = w.lookInside(ctx, v, policy.Shell())
	}
	if err != nil || state.Breached {
		state.Changed, err = true, w.resurvey(ctx, v, policy.Shell(), true)
	}
	if state.Breached {
		v.note(restarted)
	}
	if err != nil {
		v.note(unsynced + err.Error())
	} else if state.Changed {
		w.exchange(ctx, v)
	}
}

// exchange joins the shell to the applier, and reads nothing of what passes.
func (w *site) exchange(ctx context.Context, v *visit) bool {
	ctx, cancel := w.within(ctx, syncTime)
	defer cancel()
	var near, far *link.Pipe
	plan := w.plan(policy.Applier())
	applier, err := w.pool.Get(ctx, plan)
	if err == nil {
		far, err = applier.Pipe(ctx, link.PipeStart{Name: "git_sync", Args: plan.Briefing})
	}
	if err == nil {
		near, err = v.worker.Pipe(ctx, link.PipeStart{Name: "git_sync"})
	}
	if err == nil {
		go func() {
			_, _ = io.Copy(far, near) // the applier reports a stream that ends early
			_ = far.CloseWrite()
		}()
		_, err = io.Copy(near, far)
	}
	if err == nil {
		_, err = w.lookOutside(ctx, v)
	}
	if err != nil {
		v.note(unsynced + err.Error())
	}
	return err == nil
}
