package api

import (
	"bulkhead/sandbox/terms"
)

// Status is the session's sandboxes and rules as they are now.
type Status struct {
	Workers []WorkerStatus `json:"workers"`
	Rules   []RuleStatus   `json:"rules"`
}

// WorkerStatus is one live worker.
type WorkerStatus struct {
	Name string `json:"name"`
	// Grant has names but no values for its variables.
	Grant terms.Grant `json:"grant"`
	// Connections lists the hosts that it is connected to. The client reads them in the ledger.
	Connections []string `json:"connections,omitempty"`
}

// RuleStatus is one rule in force.
type RuleStatus struct {
	// Text is the rule as a person reads it, and as Request.Forget names it.
	Text string `json:"text"`
	// Origin is "session", "saved", or the setting that it comes from: "allow", "ask" or "deny".
	Origin string `json:"origin"`
}
