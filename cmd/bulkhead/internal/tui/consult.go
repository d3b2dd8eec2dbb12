package tui

import (
	"bulkhead/cmd/bulkhead/internal/servers"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// consults is the questions that workers have not answered. They stand apart from
// other requests: answers come in any order, and one that never comes holds up nothing.
type consults struct {
	last int
	open map[int]func(api.Event, error)
}

func (m *model) sendConsult(question api.Consult, then func(api.Event, error)) {
	c := &m.session.consults
	if c.open == nil {
		c.open = map[int]func(api.Event, error){}
	}
	c.last++
	question.ID, c.open[c.last] = c.last, then
	m.do(send{Consult: &question})
}

func (m *model) consulted(e api.Event) {
	open := m.session.consults.open
	if then := open[e.Consulted.ID]; then != nil {
		delete(open, e.Consulted.ID)
		then(e, nil)
	}
}

func (m *model) abandonConsults() {
	open := m.session.consults.open
	m.session.consults.open = nil
	for _, then := range open {
		then(api.Event{}, errNoSupervisor)
	}
}

// consult asks a worker's service. then gets its answer or its failure, exactly once.
func consult[A, R any](m *model, service string, args A, then func(R, error)) {
	m.request(slash.Question(service, args), api.EventConsulted, func(e api.Event, err error) { then(slash.Answer[R](e, err)) })
}

func (m *model) listSymbols(query relayed.SymbolQuery) {
	consult(m, relayed.ServiceSymbols, query, func(found []relayed.Symbol, err error) {
		m.run(m.composer.SetSymbols(query.Text, found, err))
	})
}

func (m *model) listSkills() {
	consult(m, relayed.ServiceLibrary, struct{}{}, func(library relayed.Briefing, err error) {
		if err == nil { // /skills says what is wrong
			m.run(m.composer.SetSkills(library.Skills))
		}
	})
	consult(m, servers.ServicePins, struct{}{}, func(pins map[string]string, _ error) { m.run(m.composer.SetPrompts(pins)) }) // as /mcp does
}
