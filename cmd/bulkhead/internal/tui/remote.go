package tui

import (
	"bulkhead/cmd/bulkhead/internal/remote"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/sandbox"
)

// host is where the workspace is, or empty for this machine.
func (m *model) host() string { return show.Host(m.session.flags.Remote) }

// onHost is " on HOST", or empty.
func (m *model) onHost() string {
	if m.host() == "" {
		return ""
	}
	return " on " + m.host()
}

func (m *model) hear(news sandbox.RemoteNews) {
	switch message, weight := m.session.remote.Hear(news, m.now); {
	case message == "":
	case weight == remote.Note:
		m.say(m.view.Note(message))
	case weight == remote.Warning:
		m.say(m.view.Warning(message))
	default:
		m.say(m.view.Error(message))
	}
}

// followLink keeps the link's line up to date, or reads it out where there is no live area.
func (m *model) followLink() {
	s := &m.session
	line, changes := s.remote.Passing(m.now)
	if !m.look.plain() || line == "" {
		m.wakeAt(changes)
	}
	if summary := s.remote.Summary(m.now); m.look.plain() && summary != "" && summary != s.announced && m.login() == nil {
		s.announced = summary
		m.say(m.view.Note(summary))
	}
}

func (m *model) linkLine() []string {
	line, _ := m.session.remote.Passing(m.now)
	return m.view.Link(m.session.remote.Bar(), line)
}

// sendInterrupt says so if it has to wait.
func (m *model) sendInterrupt() {
	if m.do(send{Interrupt: true}); m.session.remote.Down() {
		m.say(m.view.Note(m.session.remote.Delayed() + " Leaving does not wait."))
	}
}
