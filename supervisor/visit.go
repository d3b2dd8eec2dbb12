package supervisor

import (
	"context"
	"errors"
	"strings"
	"sync"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/workers/sdk/wire"
)

// visit is one use of a worker: a model's call that may run, or the user's own command.
type visit struct {
	// Call has only a Tool, "exec", for the user's command.
	api.Call
	row policy.Row
	// approved says that the user agreed to this very call, by an answer or a rule.
	approved bool

	worker *pool.Worker
	scope  wire.Scope
	// settled says that the user's repositories had not changed when it began.
	settled bool
	// rings says that the shell asks the warden in our place, and told that found came with its result.
	rings, told bool
	found       gitState
	// over is set, under repos.mu, once the call has ended.
	over bool

	mu    sync.Mutex
	notes []string
}

// note tells the model and the user something when the visit ends. Lines after the first are hints.
func (v *visit) note(texts ...string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, text := range texts[:min(len(texts), 32-len(v.notes))] {
		v.notes = append(v.notes, refusalBudget.Cut(text))
	}
}

// enter does all that comes before a call, and finds its worker. leave must follow, even on an error.
func (w *site) enter(ctx context.Context, v *visit) (err error) {
	if v.row.Joins {
		if v.worker = w.pool.Live(v.row.Worker); v.worker == nil {
			return errors.New("the shell is not running, so there are no jobs")
		}
		v.scope = w.plan(policy.Shell()).Scope
		return nil
	}
	if err := w.watchBefore(ctx, v); err != nil {
		return err
	}
	plan := w.plan(v.row)
	if v.worker, err = w.pool.Get(ctx, plan); err != nil {
		return err
	}
	v.scope = plan.Scope
	if err := w.syncBefore(ctx, v); err != nil {
		return err
	}
	w.openEgress(v)
	if e, ok := w.extension(v.row.Worker); ok {
		return w.introduce(ctx, e, v.worker)
	}
	return nil
}

// leave does all that follows a call, interrupted or not. It shows the user the notes, and returns them for the model.
func (w *site) leave(ctx context.Context, v *visit) string {
	if v.worker != nil {
		ctx = context.WithoutCancel(ctx)
		w.closeEgress(v)
		w.syncAfter(ctx, v)
		w.watchAfter(ctx, v)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	w.console.warn(v.notes...)
	var told strings.Builder
	for _, note := range v.notes {
		told.WriteString("\n[bulkhead] " + strings.ReplaceAll(note, "\n", "\n  "))
	}
	return refusalBudget.Cut(w.settings.Vault.Redact(told.String()))
}
