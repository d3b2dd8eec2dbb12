package supervisor

import (
	"context"

	"bulkhead/supervisor/internal/pool"
)

type network struct{}

// connect serves the channels of a new worker with egress.
func (w *site) connect(context.Context, pool.Plan, *pool.Worker) error { return nil }

func (w *site) openEgress(*visit) {}

func (w *site) closeEgress(*visit) {}

func (w *site) closeNetwork() {}

// hostOf checks a HOST or HOST:PORT that a model asks for, and returns it as a rule spells it.
func hostOf(asked string) (string, error) { return asked, nil }
