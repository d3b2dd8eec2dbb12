package pool

import (
	"maps"
	"slices"
)

// Running lists the plans under which the live workers were started, by name.
func (p *Pool) Running() (plans []Plan) {
	p.mu.Lock()
	slots := maps.Clone(p.slots)
	p.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(slots)) {
		s := slots[name]
		s.mu.Lock()
		if s.worker != nil && !s.worker.Dead() {
			plans = append(plans, s.plan)
		}
		s.mu.Unlock()
	}
	return plans
}
