// Package known tells other programs of the models whose prices and limits are
// built in, without linking the agent.
package known

import (
	"bulkhead/workers/agent/internal/models"
	"bulkhead/workers/sdk/wire"
)

// Model is one hosted model.
type Model struct {
	ID string
	// Context is in tokens. Price is nil when it is not known.
	Context int
	Price   *wire.Price
}

// Models lists a provider's models by id. A provider may serve others too.
func Models(provider string) (all []Model) {
	for _, id := range models.IDs(provider) {
		info := models.Lookup(wire.Model{Provider: provider, ID: id})
		all = append(all, Model{id, info.Context, info.Price})
	}
	return all
}

// Priced reports whether a request to the model can be given a cost.
func Priced(model wire.Model) bool { return models.Lookup(model).Price != nil }
