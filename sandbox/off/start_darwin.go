package off

import (
	"context"
	"fmt"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/tether"
)

const fix = "Use `--sandbox auto`. Without a sandbox, a command that detaches itself also outlives the session."

// Start implements sandbox.Backend.
func (Backend) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	proc, err := tether.Start(ctx, s, tether.Options{})
	if err != nil {
		return nil, fmt.Errorf("cannot start a worker: %w", err)
	}
	return proc, nil
}
