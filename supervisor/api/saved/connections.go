package saved

import (
	"encoding/json"
	"slices"

	"bulkhead/supervisor/internal/ledger"
)

// Connections lists, by worker, the hosts to which an open session has a connection that has not ended.
func (s Store) Connections(id string) map[string][]string {
	type connection struct{ ID, Worker, Host, State string }
	open := map[string]connection{}
	_, _ = ledger.Read(s.Path(id), func(r ledger.Record) error { // its last record may be half written
		var c connection
		switch {
		case r.Kind == "open":
			clear(open)
		case r.Kind != "connection" || json.Unmarshal(r.Body, &c) != nil:
		case c.State == "allowed":
			open[c.ID] = c
		default:
			delete(open, c.ID)
		}
		return nil
	})
	hosts := map[string][]string{}
	for _, c := range open {
		if at, listed := slices.BinarySearch(hosts[c.Worker], c.Host); !listed {
			hosts[c.Worker] = slices.Insert(hosts[c.Worker], at, c.Host)
		}
	}
	return hosts
}
