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

// Writers names the live workers whose programs can change files between calls.
func (p *Pool) Writers() (names []string) {
	for _, plan := range p.Running() {
		if plan.Writes {
			names = append(names, plan.Name)
		}
	}
	return names
}

// StopWriters ends those, and reports whether there were any.
func (p *Pool) StopWriters() (stopped bool) {
	for _, name := range p.Writers() {
		stopped = p.Stop(name) || stopped
	}
	return stopped
}
