package off

import (
	"context"
	"fmt"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/launch"
	"bulkhead/sandbox/internal/plan"
)

const fix = "Use `--sandbox auto`."

// Start implements sandbox.Backend.
func (Backend) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	proc, err := launch.Start(ctx, []string{s.Program}, s, plan.Plan{Walls: plan.Off})
	if err != nil {
		return nil, fmt.Errorf("cannot start a worker: %w", err)
	}
	return proc, nil
}
