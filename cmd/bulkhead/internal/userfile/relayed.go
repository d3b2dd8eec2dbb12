package userfile

import (
	"bulkhead/policy"
	"bulkhead/supervisor/api"
)

// Relayed names what the supervisor connects a worker to by the user's settings, which no grant shows.
func Relayed(flags api.Flags, worker string) (ends []string, _ error) {
	if worker != policy.Store().Worker {
		return nil, nil
	}
	own, err := Resolve(flags)
	if own.Accounts.Store.URL != "" {
		ends = append(ends, "the PostgreSQL server in store_url")
	}
	if model := own.Accounts.Store.Embedding; model != "" {
		ends = append(ends, "the embedding model "+model)
	}
	return ends, err
}
