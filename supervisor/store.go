package supervisor

import (
	"context"
	"encoding/json"

	"bulkhead/policy"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/internal/pool"
)

// equipStore readies a new store worker.
func (w *site) equipStore(context.Context, *pool.Worker) error { return nil }

// recall is what the store has for a session's prompt.
func (w *site) recall(context.Context) string { return "" }

// consultStore passes on one of the owner's questions.
func (w *site) consultStore(ctx context.Context, c api.Consult) (json.RawMessage, error) {
	return service[json.RawMessage](ctx, w, policy.Store(), c.Service, c.Args)
}
