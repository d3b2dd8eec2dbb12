package supervisor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"bulkhead/policy"
	"bulkhead/sandbox"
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

// plan is the only place where a row becomes a worker to start.
func (w *site) plan(row policy.Row) pool.Plan {
	plan := pool.Plan{Name: row.Worker, Program: w.programs.of(row), Grant: w.grant(row), Remote: w.remote}
	asksModel := plan.Program == w.programs.agent || row.Extras.Has(policy.Stored)
	if w.remote != nil && (asksModel || row == policy.Signer()) {
		plan.Grant, plan.Remote = sandbox.Derive(w.here, row), nil
	}
	if asksModel {
		plan.Channels = agentChannels
	} else if row == policy.Shell() {
		plan.Channels = egressChannels
	} else if plan.Grant.Egress {
		plan.Channels = toolChannels
	}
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
	return serviceOn[R](ctx, w, worker, scopeOf(w.facts(), plan.Grant), tool, args)
}

// serviceOn is service for a worker that is at hand.
func serviceOn[R, A any](ctx context.Context, w *site, worker *pool.Worker, scope wire.Scope, tool string, args A) (answer R, err error) {
	limit := toolTime
	if worker.Name() == policy.Checkpoints().Worker {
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
	}
	if result.IsError {
		return answer, fmt.Errorf("%.2000s", result.Text)
	}
	return answer, json.Unmarshal(result.Data, &answer)
}

func (w *site) scope(row policy.Row) wire.Scope { return scopeOf(w.facts(), w.plan(row).Grant) }

// scopeOf restates a grant for the file tools.
func scopeOf(facts sandbox.Facts, grant sandbox.Grant) wire.Scope {
	// Not every backend has masks, so the hidden files come from the facts.
	scope := wire.Scope{Workspace: facts.Workspace, Hidden: slices.Clone(facts.Watch.Hidden), HiddenIDs: facts.Watch.IDs, Library: facts.Library}
	for _, mount := range grant.Mounts {
		switch mount.Access {
		case sandbox.Hidden:
			if mount.Purpose != sandbox.ForSecret {
				scope.Hidden = append(scope.Hidden, mount.Path)
			}
			continue
		case sandbox.ReadWrite:
			scope.Write = append(scope.Write, mount.Path)
		case sandbox.ReadOnly:
			if sandbox.Within(mount.Path, scope.Write...) {
				scope.Protected = append(scope.Protected, mount.Path)
			}
		}
		scope.Read = append(scope.Read, mount.Path)
		switch mount.Purpose {
		case sandbox.ForScratch:
			scope.Scratch = mount.Path
		case sandbox.ForData:
			scope.Data = mount.Path
		}
	}
	return scope
}
