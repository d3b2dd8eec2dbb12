package store

import (
	"cmp"
	"context"
	"time"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk"
)

// serverTime bounds a request of a server's, which has people waiting or a lease to renew.
const serverTime = 25 * time.Second

// serveRuns lets servers agree on who runs a job.
func (k *keeper) serveRuns(ctx context.Context, _ sdk.Call, r relayed.RunsRequest) (answer relayed.RunsAnswer, err error) {
	ctx, cancel := context.WithTimeout(ctx, serverTime)
	defer cancel()
	if r.Update != nil {
		answer.Held, err = k.store.Update(ctx, r.Job, *r.Update)
	}
	if err == nil && r.Claim != nil {
		answer.Claim, err = k.store.Claim(ctx, r.Job, *r.Claim)
	}
	answer.Runs = map[string][]relayed.Run{}
	for _, job := range r.List {
		if err == nil {
			answer.Runs[job], err = k.store.Runs(ctx, job)
		}
	}
	return answer, err
}

// serveShared keeps what servers show each other of their sessions.
func (k *keeper) serveShared(ctx context.Context, _ sdk.Call, r relayed.SharedRequest) (answer relayed.SharedAnswer, err error) {
	ctx, cancel := context.WithTimeout(ctx, serverTime)
	defer cancel()
	shared := k.store.Shared(cmp.Or(k.machine, r.Server))
	if err = shared.Change(ctx, r.Server, r.Remove, r.Put); err == nil && r.Own {
		answer.Own, err = shared.Own(ctx)
	}
	if err == nil && r.Others {
		answer.Others, err = shared.Others(ctx, r)
	}
	return answer, err
}
