package supervisor

import "bulkhead/policy"

// programs gives the path of one of Bulkhead's programs.
type programs func(name string) string

func (p programs) worker() string { return p("bulkhead-worker") }

func (p programs) all() []string {
	return []string{p("bulkhead"), p("bulkhead-supervisor"), p("bulkhead-agent"), p.worker(), p("bulkhead-store"), p("bulkhead-container")}
}

// of returns the program that serves a row.
func (p programs) of(row policy.Row) string {
	if row == policy.Agent() || row == policy.Side() {
		return p("bulkhead-agent")
	} else if row.Extras.Has(policy.Stored) {
		return p("bulkhead-store")
	}
	return p.worker()
}
