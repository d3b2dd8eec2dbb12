package tui

import (
	"maps"
	"slices"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/supervisor/api"
)

// How much of a resumed session is shown.
const (
	pastTurns  = 5
	pastEvents = 200
	pastLines  = 500
)

type pastMsg struct {
	link int
	past history.Past
	err  error
}

func (m *model) showPast(msg pastMsg) {
	s := &m.session
	if msg.link != s.link || s.phase != preparing {
		return
	}
	if msg.err != nil {
		m.say(m.view.Warning("the session's history cannot be shown: " + msg.err.Error()))
	}
	past, before := msg.past, len(m.transcript.fresh)
	events := past.Events[max(0, len(past.Events)-pastEvents):]
	m.replay(events)
	lines := slices.Clone(m.transcript.fresh[before:])
	m.transcript.fresh = m.transcript.fresh[:before]
	if past.Turns > pastTurns || len(events) < len(past.Events) || len(lines) > pastLines {
		m.say(m.view.Note("Only the end is shown. `bulkhead sessions show " + s.info.ID + "` has all of it."))
	}
	m.transcript.add(lines[max(0, len(lines)-pastLines):])
	s.usage, s.latest, s.turns, s.calls = past.Usage, past.Latest, past.Turns, map[string]int{}
	s.board = past.Board
	maps.Copy(s.calls, past.Calls)
	m.checkTrust()
}

func (m *model) replay(events []api.Event) {
	for _, e := range events {
		if e.Type == history.EventPrompt {
			m.closeTurn()
			m.say(m.view.Prompt(e.Text))
		}
		if e.Type == history.EventNote {
			m.say(m.view.Note(e.Text))
			continue
		}
		if m.turn == nil {
			m.beginTurn()
			m.turn.past = true
		}
		m.turnEvent(e)
	}
	m.closeTurn()
}
