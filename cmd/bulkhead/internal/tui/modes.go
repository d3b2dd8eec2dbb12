package tui

import (
	"cmp"
	"slices"

	"bulkhead/cmd/bulkhead/internal/side"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/policy"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// setMode asks for a mode. Requests keep their order, so it holds for the next prompt.
func (m *model) setMode(mode string) {
	m.session.nextMode = mode
	m.do(send{Mode: mode})
}

func (m *model) cycleMode() {
	if s := &m.session; s.phase == ready || s.phase == preparing {
		s.side.Choose()
		m.setMode(slash.NextMode(cmp.Or(s.nextMode, s.info.Mode)))
	}
}

func (m *model) modeChanged(mode string) {
	s := &m.session
	if s.nextMode == mode {
		s.nextMode = ""
	}
	s.info.Mode, m.view.Session.Mode = mode, mode
	m.announceStatus()
}

// forSide is the session as the side model's jobs should see it.
func (m *model) forSide() api.SessionInfo {
	info := m.session.info
	if info.Mode = cmp.Or(m.session.nextMode, info.Mode); m.look.plain() { // nothing passing is drawn there
		info.SideJobs = slices.DeleteFunc(slices.Clone(info.SideJobs), func(job string) bool {
			return job == relayed.SideNarrate || job == relayed.SideSuggest
		})
	}
	return info
}

func (m *model) tellSide(e api.Event) {
	asks, mode := m.session.side.Hear(m.forSide(), e, m.now)
	if mode != "" {
		m.setMode(mode)
	}
	m.askSide(asks)
}

func (m *model) askSide(asks []side.Ask) {
	s := &m.session
	for _, ask := range asks {
		consult(m, wire.ToolSide, ask.SideAsk, func(answer relayed.SideAnswer, _ error) { // a failure is an empty answer
			s.usage.Cost += max(0, answer.Cost)
			switch act := s.side.Answered(m.forSide(), ask, answer.Text); {
			case act.Title != "":
				m.request(api.Request{Rename: &act.Title}, api.EventSession, func(api.Event, error) {})
			case act.Mode == string(policy.ModeChat):
				m.setMode(act.Mode)
				m.say(m.view.Note("The side model chose chat mode for this turn. /mode agent overrules it."))
			case act.Mode != "":
				m.setMode(act.Mode)
				m.say(m.view.Note("The side model chose plan mode. /mode agent overrules it."))
			}
		})
	}
}

// suggestion is the ghost text, if there is any to show.
func (m *model) suggestion() string {
	if !m.idle() || m.card() != nil || m.offered != nil || !m.composer.Empty() {
		return ""
	}
	return m.session.side.Suggestion
}
