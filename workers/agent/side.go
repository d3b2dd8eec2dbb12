package agent

import (
	"context"
	"sync"

	"bulkhead/workers/agent/internal/provider"
	"bulkhead/workers/agent/internal/side"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// Side is the service that does the side model's jobs, in a worker that runs no loop.
func Side() sdk.Tool {
	var once sync.Once
	var client *provider.Client
	return sdk.NewService(wire.ToolSide, func(ctx context.Context, call sdk.Call, job wire.Side) (relayed.SideAnswer, error) {
		once.Do(func() { client = provider.NewClient(call.Dial, side.Timeout) })
		return side.Do(ctx, client, job)
	})
}
