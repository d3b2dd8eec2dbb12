package tui

import (
	"slices"

	"bulkhead/cmd/bulkhead/internal/picker"
	"bulkhead/cmd/bulkhead/internal/view"
	"bulkhead/supervisor/api"
)

// card is a question that takes one key. Only the first in line is shown.
type card struct {
	id   string
	draw func(view.View) view.Card
	// keys are those that answer it. Of them, n, t and e need no reading.
	keys string
	// settle gets the key, or "" if the card was withdrawn.
	settle func(key, note string)
	// call is set for an approval.
	call *api.Call

	drawn view.Card
	stale bool
	// top is the first row of the body that is shown.
	top int
	// read says that all of the body has been shown, and printed that it is in the transcript.
	read, printed bool
	// note is set while the user writes one.
	note *picker.Input
	// answering says that the draft was begun with this question in sight.
	answering bool
}

// card returns the card that is on the screen, or nil.
func (m *model) card() *card {
	if len(m.cards) == 0 || m.dialog != nil || m.away || m.login() != nil {
		return nil
	}
	return m.cards[0]
}

func (m *model) ask(c *card) {
	c.stale = true
	m.cards = append(m.cards, c)
}

// checkTrust asks about the project's settings, if any of them wait, and then lets the session begin.
func (m *model) checkTrust() {
	s := &m.session
	m.request(api.Request{Trust: new("")}, api.EventProject, func(e api.Event, err error) {
		switch {
		case s.phase != preparing:
		case err != nil:
			s.phase = ready
			m.say(m.view.Error(err.Error()))
		case len(e.Project.Waiting) == 0:
			s.phase = ready
		default:
			m.askTrust(*e.Project)
		}
	})
}

func (m *model) askTrust(project api.ProjectSettings) {
	s := &m.session
	m.ask(&card{id: "trust", keys: "yn", draw: func(v view.View) view.Card { return v.Trust(project) }, settle: func(key, _ string) {
		switch key {
		case "n":
			s.phase = ready
			m.say(m.view.Note("Going on without the project's settings that need trust. `bulkhead trust` asks again."))
		case "y": // the hash is that of what was shown
			m.request(api.Request{Trust: &project.Hash}, api.EventProject, func(_ api.Event, err error) {
				if err == nil {
					m.say(m.view.Note("The project's settings are trusted, until the file changes."))
					m.reopen()
				} else if s.phase == preparing {
					s.phase = ready
					m.say(m.view.Error(err.Error()))
				}
			})
		}
	}})
}

// withdraw closes a card that is still open. What the user was writing goes to the composer.
func (m *model) withdraw(id string) {
	at := slices.IndexFunc(m.cards, func(c *card) bool { return c.id == id })
	if at < 0 {
		return
	}
	c := m.cards[at]
	if c == m.guard.card {
		m.dropKey()
	}
	if c.note != nil {
		m.insert(c.note.Text())
	}
	m.cards = slices.Delete(m.cards, at, at+1)
	c.settle("", "")
}

func (m *model) answer(key, note string) {
	c := m.cards[0]
	switch {
	case key == "t" && c.note == nil && c.isPlan():
		c.note = picker.NewInput("What should change in the plan? Enter sends, Esc goes back.")
	case key == "t" && c.note == nil:
		c.note = picker.NewInput("No. What should it do instead? Enter sends, Esc goes back.")
	case key == "e" && note == "":
		m.editPlan(c)
	default:
		m.cards = m.cards[1:]
		c.settle(key, note)
	}
}

// presentCard fits the first card to the screen, and notes how much of it has been shown.
func (m *model) presentCard() {
	c := m.card()
	if c != m.guard.card {
		m.dropKey()
		m.guard.card, m.guard.shown = c, m.now
	}
	if c == nil {
		return
	}
	if c.stale {
		c.drawn, c.top, c.stale = c.draw(m.view), 0, false
	}
	const leastPage = 3
	if room := m.cardRoom(c); m.look.plain() || room < min(leastPage, len(c.drawn.Body)) {
		m.printCard(c)
	} else {
		c.top = max(0, min(c.top, len(c.drawn.Body)-room))
		c.read = c.read || c.top+room >= len(c.drawn.Body)
	}
}

func (m *model) printCard(c *card) {
	if c.printed {
		return
	}
	c.read, c.printed = true, true
	if m.say(slices.Concat(c.drawn.Title, c.drawn.Body)); m.look.plain() {
		m.transcript.add(c.drawn.Keys)
	}
}

// scrollCard reports whether the key was one for a card that is taller than the screen.
func (m *model) scrollCard(c *card, key string) bool {
	room := m.cardRoom(c)
	if c.printed || len(c.drawn.Body) <= room {
		return false
	}
	switch {
	case key == "ctrl+o":
		m.printCard(c)
	case key == "down":
		c.top++
	case key == "up":
		c.top--
	case key == "pgdown", key == "space" && m.composer.Empty():
		c.top += room
	case key == "pgup":
		c.top -= room
	default:
		return false
	}
	return true
}
