package supervisor

import (
	"bulkhead/policy"
	"bulkhead/supervisor/internal/api"
)

// programs holds the paths of Bulkhead's programs.
type programs struct{ console, supervisor, agent, worker, store string }

func findPrograms() (programs, error) {
	at, err := api.Programs()
	if err != nil {
		return programs{}, err
	}
	return programs{at("bulkhead"), at("bulkhead-supervisor"), at("bulkhead-agent"), at("bulkhead-worker"), at("bulkhead-store")}, nil
}

func (p programs) all() []string {
	return []string{p.console, p.supervisor, p.agent, p.worker, p.store}
}

// of returns the program that serves a row.
func (p programs) of(row policy.Row) string {
	if row == policy.Agent() || row == policy.Side() {
		return p.agent
	} else if row.Extras.Has(policy.Stored) {
		return p.store
	}
	return p.worker
}
