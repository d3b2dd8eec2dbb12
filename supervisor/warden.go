package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"bulkhead/policy"
	"bulkhead/sandbox/terms"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/workers/sdk/wire"
)

// These bound what the warden can add to the vault: in one answer, and in all.
const maxSecrets, maxSecretBytes = 20_000, 32 << 20

// warden is the supervisor's side of the worker that watches the workspace.
type warden struct {
	mu     sync.Mutex
	worker *pool.Worker
	talk   *pool.Talk[wire.Look, wire.Sight]
	// current is the latest look, if the warden will say when its answer ceases to hold.
	current *wire.Look
	// brief is set where there is one command and no conversation, and wrote once a call may have written.
	// bell is as in the latest sight.
	brief, wrote, bell bool
	first              sync.WaitGroup
}

// watchStart begins the first look, which also mends what a crash left.
func (w *site) watchStart(ctx context.Context) {
	w.warden.first.Go(func() { _ = w.watchBefore(ctx, &visit{row: policy.Inspector()}) }) // the first call tries again
}

// watchBefore brings the facts up to date for a visit that has no worker yet.
func (w *site) watchBefore(ctx context.Context, v *visit) error {
	if v.row.Effects&(policy.ReadFs|policy.WriteFs) == policy.Pure {
		return nil
	}
	return w.look(ctx, v, wire.Look{Before: v.Tool != "" && v.row.Effects.Has(policy.WriteFs)})
}

// watchAfter has the warden deal with what a visit wrote.
func (w *site) watchAfter(ctx context.Context, v *visit) {
	// What made the shell decline was not the call's doing, and the look before the next try deals with it.
	if !v.row.Effects.Has(policy.WriteFs) || v.rings && v.found.Skipped {
		return
	}
	look := wire.Look{After: !v.rings || !v.found.Watched}
	if v.Change != nil {
		look.Only = v.Change.Path
	}
	if err := w.look(ctx, v, look); err != nil {
		v.note(err.Error())
	}
}

// watchEnd ends the shell, and then has the warden deal with what its jobs left.
func (w *site) watchEnd() {
	w.warden.first.Wait()
	if w.warden.wrote {
		if err := w.look(context.Background(), &visit{}, wire.Look{Jobs: w.pool.StopWriters(), Last: true}); err != nil {
			w.console.warn(err.Error())
		}
	}
}

func (w *site) look(ctx context.Context, v *visit, look wire.Look) error {
	w.warden.mu.Lock()
	defer w.warden.mu.Unlock()
	w.warden.wrote = w.warden.wrote || look.Before
	tell := v.note
	// Only a model's call has a result to carry notes, and the user's command should not wait for them.
	if v.ID == "" || v.row == policy.Inspector() {
		tell = w.console.warn
	}
	look.Show = slices.Clone(w.settings.Show)
	for _, rule := range w.rules.All() {
		if rule.Show != "" && w.settings.Managed.Hidden == "" {
			look.Show = append(look.Show, rule.Show)
		}
	}
	v.rings = v.rings && w.warden.bell && w.repos.stamps.Load() == nil
	spared := !look.Last && !look.After && (!look.Before || v.rings)
	if last := w.warden.current; last != nil && spared && w.warden.talk.Quiet() && slices.Equal(last.Show, look.Show) {
		v.settled = v.rings
		return nil
	}
	for w.warden.current, v.rings = nil, false; ; {
		look.Jobs = look.Jobs || w.pool.Writers() != nil
		sight, err := w.askWarden(ctx, look)
		if err != nil {
			return fmt.Errorf("cannot check the workspace for hidden files and repositories: %w", err)
		}
		w.heed(sight, tell)
		v.settled, w.warden.bell = sight.Settled, sight.Bell
		// Its jobs may have moved files since the look, so another follows their end.
		if sight.Restart != "" && w.pool.StopWriters() {
			tell(fmt.Sprintf("the shell was restarted, which ended its jobs: %.500s", sight.Restart))
			continue
		}
		if sight.Error != "" {
			return fmt.Errorf("%.2000s", sight.Error)
		}
		if sight.Watching {
			w.warden.current = &look
		}
		return nil
	}
}

func (w *site) askWarden(ctx context.Context, look wire.Look) (sight wire.Sight, err error) {
	// Giving up would end the warden, and an interrupt is no reason to.
	ctx, cancel := w.within(context.WithoutCancel(ctx), toolTime)
	defer cancel()
	plan := w.plan(policy.Warden())
	worker, err := w.pool.Get(ctx, plan)
	if err == nil && worker != w.warden.worker {
		args := wire.WatchArgs{Scope: plan.Scope, Hide: w.settings.Hide, Machine: plan.Briefing, Brief: w.warden.brief}
		w.warden.talk, err = pool.NewTalk[wire.Look](worker, wire.PipeWatch, args, func(s wire.Sight) bool { return s.Stale })
	}
	if err != nil {
		return sight, err
	}
	if stamps := w.repos.stamps.Swap(nil); stamps != nil {
		look.Stamps = *stamps
	}
	w.warden.worker = worker
	if sight, err = w.warden.talk.Ask(ctx, look); err == nil && (len(sight.Secrets) > maxSecrets || w.settings.Vault.Size() > maxSecretBytes) {
		err = worker.Fail(errors.New("it sent too many secrets"))
	}
	return sight, err
}

// heed takes from a sight only what the warden has a say in.
func (w *site) heed(sight wire.Sight, tell func(...string)) {
	for _, secret := range sight.Secrets {
		w.settings.Vault.Add(secret, "a hidden file")
	}
	for _, note := range sight.Notes[:min(len(sight.Notes), 16)] {
		tell(fmt.Sprintf("%.2000s", note))
	}
	if found := sight.Hidden; found != nil {
		found.Paths = slices.DeleteFunc(found.Paths, func(path string) bool { return !terms.Within(path, w.facts().Workspace) })
		w.learn(func(f *terms.View) { f.Hidden, f.Edition = *found, f.Edition+1 })
	}
}

// isHidden reports whether an absolute path is a file of the workspace that is hidden now.
func (w *site) isHidden(path string) bool { return slices.Contains(w.facts().Hidden.Paths, path) }
