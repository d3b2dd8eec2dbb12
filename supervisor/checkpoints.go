package supervisor

import (
	"context"

	"bulkhead/supervisor/api"
)

type checkpoints struct{}

// beginChanges is told of each turn's prompt.
func (w *site) beginChanges(string) {}

// beforeChange comes just before each of a model's calls that can write.
func (w *site) beforeChange(context.Context, *visit) error { return nil }

func (w *site) endChanges(context.Context) *api.Changes { return nil }

func (s *server) undo(context.Context, api.Undo) error { return nil }
