package history

import (
	"time"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// Spending gives visit the usage of each answer, and the session's model at the time, or SideModel.
// What a fork copied is left to its parent.
func (s Summary) Spending(visit func(at time.Time, model string, usage wire.Usage)) error {
	model := s.Model
	return s.lines(0, func(line []byte, _ int64) bool {
		at, err := time.Parse(time.RFC3339Nano, firstString(line, "time"))
		if err != nil || s.Parent != "" && at.Before(s.Started) {
			return true
		}
		switch firstString(line, "kind") {
		case "open", "configure":
			model = decode[api.SessionInfo](decode[record](line).Body).Model
		case "side":
			if cost := decode[relayed.SideAnswer](decode[record](line).Body).Cost; cost > 0 {
				visit(at, SideModel, wire.Usage{Cost: cost})
			}
		case "message":
			if usage := usageIn(line); usage.Requests > 0 {
				visit(at, model, usage)
			}
		}
		return true
	})
}
