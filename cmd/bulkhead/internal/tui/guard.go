package tui

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
)

// A key answers a card only if it stands alone in time. Any other goes to the composer.
const (
	// sightTime is less than anyone needs to react to a card.
	sightTime = 200 * time.Millisecond
	// pauseTime is how long someone who was typing must have stopped.
	pauseTime = 800 * time.Millisecond
	// wordTime is how long an answer waits, in case it is the first letter of a word.
	wordTime = 300 * time.Millisecond
)

// guard tells an answer from typing.
type guard struct {
	// card has been on the screen since shown.
	card         *card
	shown, typed time.Time
	// held may be an answer, and is one at due.
	held *tea.KeyPressMsg
	due  time.Time
}

func (g guard) armedAt() time.Time {
	seen, paused := g.shown.Add(sightTime), g.typed.Add(pauseTime)
	if paused.After(seen) {
		return paused
	}
	return seen
}

// painted starts a card's time on the screen when it has got there, which on a slow link is later.
func (m *model) painted(now time.Time) {
	if m.guard.shown.Equal(m.now) {
		m.guard.shown = now
	}
}

func (m *model) armed() bool { return m.guard.card != nil && !m.now.Before(m.guard.armedAt()) }

// guardDue is when the guard next changes by itself, or zero.
func (m *model) guardDue() time.Time {
	switch {
	case m.guard.held != nil:
		return m.guard.due
	case m.guard.card != nil && !m.armed():
		return m.guard.armedAt()
	}
	return time.Time{}
}

// holdKey reports whether the key was taken as, or as the end of, an answer.
func (m *model) holdKey(c *card, key tea.KeyPressMsg) bool {
	g := &m.guard
	if g.held != nil {
		if key.Keystroke() == "enter" && m.composer.Empty() {
			g.due = m.now
			m.releaseKey()
			return true
		}
		m.dropKey()
		return false
	}
	letter := strings.ToLower(key.Text)
	if !m.armed() || len(letter) != 1 || !strings.Contains(c.keys, letter) || c.answering && !m.composer.Empty() {
		return false
	}
	if g.held, g.due = &key, m.now.Add(wordTime); !m.composer.Empty() {
		g.due = m.now.Add(pauseTime) // someone in the middle of a sentence gets longer
	}
	return true
}

// releaseKey makes the held key an answer, once nothing has followed it.
func (m *model) releaseKey() {
	g := &m.guard
	if g.held == nil || m.now.Before(g.due) {
		return
	}
	letter := strings.ToLower(g.held.Text)
	if g.held = nil; g.card.read || strings.Contains("nte", letter) {
		m.answer(letter, "")
	}
}

// dropKey gives the held key to the composer.
func (m *model) dropKey() {
	if key := m.guard.held; key != nil {
		m.guard.held = nil
		m.typeKey(*key)
	}
}
