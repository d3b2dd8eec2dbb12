package supervisor

import (
	"errors"

	"bulkhead/policy"
	"bulkhead/supervisor/api"
)

// programs holds the paths of Bulkhead's programs.
type programs struct{ console, supervisor, agent, worker, store string }

func findPrograms() (p programs, _ error) {
	var errs [5]error
	p.console, errs[0] = api.Program("bulkhead")
	p.supervisor, errs[1] = api.Program("bulkhead-supervisor")
	p.agent, errs[2] = api.Program("bulkhead-agent")
	p.worker, errs[3] = api.Program("bulkhead-worker")
	p.store, errs[4] = api.Program("bulkhead-store")
	return p, errors.Join(errs[:]...)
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
