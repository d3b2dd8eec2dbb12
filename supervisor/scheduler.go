package supervisor

import (
	"context"
	"strconv"

	"golang.org/x/sync/errgroup"

	"bulkhead/policy"
	"bulkhead/workers/sdk/wire"
)

// maxTogether is the most calls that run at once.
const maxTogether = 16

// schedule serves requests in the model's order: neighbours that policy lets run
// together do so, and any other runs alone. It stops at the first error.
func schedule(requests []wire.Request, serve func(index int) error) error {
	var together errgroup.Group
	together.SetLimit(maxTogether)
	for i, request := range requests {
		if row, _ := policy.Tool(request.Tool); policy.Together(row.Effects) && row.Worker != "" && !row.Joins && len(requests) > 1 {
			together.Go(func() error { return serve(i) })
			continue
		}
		if err := together.Wait(); err != nil {
			return err
		}
		if err := serve(i); err != nil {
			return err
		}
	}
	return together.Wait()
}

// batch passes each request through the gate. All get an outcome, even if ctx ends.
func (t *turn) batch(ctx context.Context, requests []wire.Request) ([]wire.Outcome, error) {
	outcomes := make([]wire.Outcome, len(requests))
	first := t.calls + 1
	t.calls += len(requests)
	return outcomes, schedule(requests, func(i int) (err error) {
		outcomes[i], err = t.gate(ctx, "c"+strconv.Itoa(first+i), requests[i])
		return err
	})
}
