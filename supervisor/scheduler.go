package supervisor

import (
	"context"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"bulkhead/policy"
	"bulkhead/workers/sdk/wire"
)

// maxTogether is the most calls that run at once.
const maxTogether = 16

// together reports whether a call may start before the one ahead of it has ended.
func (w *site) together(tool string) bool {
	row, _ := w.rowOf(tool)
	return tool == "task" || policy.Together(row.Effects) && row.Worker != "" && !row.Joins && row != policy.Board()
}

// floorFor is what a call holds, so that the same rule holds among agents. A call that
// has no worker holds nothing, as it may wait for a subagent.
func (w *site) floorFor(tool string) sync.Locker {
	switch row, _ := w.rowOf(tool); {
	case row.Worker == "" || row == policy.Board():
		return new(sync.Mutex)
	case policy.Together(row.Effects):
		return w.floor.RLocker()
	}
	return &w.floor
}

// schedule serves requests in the model's order: neighbours that policy lets run
// together do so, and any other runs alone. It stops at the first error.
func schedule(requests []wire.Request, together func(tool string) bool, serve func(index int) error) error {
	var group errgroup.Group
	group.SetLimit(maxTogether)
	for i, request := range requests {
		if together(request.Tool) && len(requests) > 1 {
			group.Go(func() error { return serve(i) })
			continue
		}
		if err := group.Wait(); err != nil {
			return err
		}
		if err := serve(i); err != nil {
			return err
		}
	}
	return group.Wait()
}

// batch passes each request through the gate. All get an outcome, even if ctx ends.
func (t *turn) batch(ctx context.Context, requests []wire.Request) ([]wire.Outcome, error) {
	outcomes := make([]wire.Outcome, len(requests))
	first := int(t.calls.Add(int64(len(requests)))) - len(requests) + 1
	return outcomes, schedule(requests, t.together, func(i int) (err error) {
		outcomes[i], err = t.gate(ctx, "c"+strconv.Itoa(first+i), requests[i])
		return err
	})
}
