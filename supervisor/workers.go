package supervisor

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/workers/sdk/wire"
)

const (
	// toolTime is how long any call but a command may take.
	toolTime = 2 * time.Minute
	// These are how many connections the agent, a tool and the shell may hold.
	agentChannels  = 16
	toolChannels   = 64
	egressChannels = 512
)

// plan is the only place where a row becomes a worker to start. Nothing may change its result.
func (w *site) plan(row policy.Row) pool.Plan {
	known := w.known.Load()
	if plan, ok := known.plans.Load(row); ok {
		return plan.(pool.Plan)
	}
	plan, facts := pool.Plan{Name: row.Worker, Program: w.programs.of(row), Remote: w.remote}, known.facts
	asksModel := plan.Program != w.programs.worker()
	if w.remote != nil && (asksModel || row == policy.Signer() || row.Extras.Has(policy.Here)) {
		facts, plan.Remote = w.here, nil
	}
	if plan.Derived, plan.Fault = w.launcher.Derive(facts, row); plan.Fault != nil {
		return plan
	}
	if asksModel {
		plan.Channels = agentChannels
	} else if row == policy.Shell() {
		plan.Channels = egressChannels
	} else if plan.Grant.Egress {
		plan.Channels = toolChannels
	}
	plan.Writes, plan.Scope.Managed = plan.Grant.Exec && row.Effects.Has(policy.WriteFs), w.settings.Managed.FileRules
	known.plans.Store(row, plan)
	return plan
}

// prepare readies a new worker for its first call.
func (w *site) prepare(ctx context.Context, plan pool.Plan, worker *pool.Worker) error {
	if plan.Name == policy.Store().Worker {
		return w.equipStore(ctx, worker)
	} else if !plan.Grant.Egress {
		return nil
	}
	if err := w.connect(ctx, plan, worker); err != nil || plan.Name != policy.Shell().Worker {
		return err
	}
	if err := w.equip(ctx, plan, worker); err != nil {
		return err
	}
	return w.lend(ctx, worker)
}

// nextID names a call or a question of the supervisor's own.
func (w *site) nextID() string { return "s" + strconv.FormatInt(w.serial.Add(1), 10) }

// inspect has the read-only inspector look at the workspace, which the supervisor never opens.
func (w *site) inspect(ctx context.Context, call wire.Call) (wire.Result, error) {
	ctx, cancel := w.within(ctx, toolTime)
	defer cancel()
	worker, err := w.pool.Get(ctx, w.plan(policy.Inspector()))
	if err != nil {
		return wire.Result{}, err
	}
	call.ID = w.nextID()
	return worker.Run(ctx, call, func(string) {})
}

// service calls one of the sdk.NewService tools of a row's worker. The answer is as hostile as the worker.
func service[R, A any](ctx context.Context, w *site, row policy.Row, tool string, args A) (answer R, err error) {
	plan := w.plan(row)
	worker, err := w.pool.Get(ctx, plan)
	if err != nil {
		return answer, err
	}
	return serviceOn[R](ctx, w, worker, plan.Scope, tool, args)
}

// serviceOn is service for a worker that is at hand.
func serviceOn[R, A any](ctx context.Context, w *site, worker *pool.Worker, scope wire.Scope, tool string, args A) (answer R, err error) {
	limit := toolTime
	if worker.Name() == policy.Checkpoints().Worker || tool == wire.ToolHook || tool == wire.ToolStart {
		limit = checkpointTime
	}
	ctx, cancel := w.within(ctx, limit)
	defer cancel()
	encoded, err := ledger.Marshal(args)
	if err != nil {
		return answer, err
	}
	result, err := worker.Run(ctx, wire.Call{ID: w.nextID(), Tool: tool, Args: encoded, Scope: scope}, func(string) {})
	if err != nil {
		return answer, err
	} else if result.IsError {
		return answer, fmt.Errorf("%.2000s", result.Text)
	}
	return answer, json.Unmarshal(result.Data, &answer)
}
