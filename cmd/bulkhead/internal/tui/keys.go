package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"bulkhead/cmd/bulkhead/internal/picker"
)

func (m *model) key(key tea.KeyPressMsg) {
	m.releaseKey()
	stroke, leaving := key.Keystroke(), m.leaving
	m.leaving = ""
	if stroke == "ctrl+j" && m.look.Dumb { // such a terminal may send whole lines
		key, stroke = tea.KeyPressMsg{Code: tea.KeyEnter}, "enter"
	}
	switch c := m.card(); {
	case stroke == "ctrl+z" && !m.away:
		m.lend(suspend{})
	case m.dialog != nil && m.stillTyping(key):
		m.typeKey(key)
	case m.dialog != nil:
		m.dialogInput(key)
	case c != nil && c.note != nil:
		m.noteInput(c, key)
	case c != nil && c == m.guard.card && (m.holdKey(c, key) || m.scrollCard(c, stroke)):
	case m.composer.Modal() && stroke != "ctrl+c":
		m.typeKey(key)
	case !m.shortcut(stroke, leaving == stroke):
		m.typeKey(key)
	}
}

// shortcut reports whether the key is the interface's own. again says that it was just pressed to leave.
func (m *model) shortcut(stroke string, again bool) bool {
	empty := m.composer.Empty()
	switch {
	case stroke == "esc":
		if !m.declineCard() && !m.interrupt() {
			m.attached = nil
		}
	case stroke == "ctrl+c" && again, stroke == "ctrl+d" && empty && (again || !m.busy()):
		m.end(nil)
	case stroke == "ctrl+c" && !empty:
		m.composer.Clear()
	case stroke == "ctrl+c" && (m.declineCard() || m.interrupt()):
	case stroke == "ctrl+c", stroke == "ctrl+d" && empty:
		if m.leaving = stroke; m.look.plain() {
			m.say([]string{m.hint()})
		}
	case stroke == "ctrl+o":
		m.toggleFolding()
	case stroke == "ctrl+l":
		m.clear()
	case stroke == "up" && empty && len(m.queue) > 0:
		m.takeBack()
	case stroke == "tab" && empty && m.offered != nil:
		m.attachOffered()
	case (stroke == "tab" || stroke == "right") && m.suggestion() != "":
		m.composer.Accept(m.suggestion())
		m.session.side.Suggestion = ""
	case stroke == "shift+tab":
		m.cycleMode()
	case stroke == "enter" && empty && m.session.phase == dead:
		m.reopen()
	default:
		return false
	}
	return true
}

// declineCard says no to a card that no interrupt would close.
func (m *model) declineCard() bool {
	c := m.card()
	if c == nil || c.call != nil && m.busy() {
		return false
	}
	m.answer("n", "")
	return true
}

func (m *model) clear() {
	m.transcript.fresh, m.transcript.begun = nil, false
	m.do(clearScreen{})
	if c := m.card(); c != nil && c.printed {
		c.printed, c.read, c.top = false, false, 0
	}
}

func (m *model) typeKey(key tea.KeyPressMsg) {
	written := !m.composer.Empty()
	m.beginDraft()
	m.compose(key)
	m.drafted, m.sending = m.now, written && key.Keystroke() == "enter" && m.composer.Empty()
	if m.guard.typed = m.now; key.Keystroke() == "enter" && m.composer.Empty() {
		m.guard.typed = m.now.Add(sightTime - pauseTime) // the message is whole
	}
}

func (m *model) compose(msg tea.Msg) {
	m.sending = false
	m.run(m.composer.Update(msg))
}

func (m *model) paste(paste tea.PasteMsg) {
	m.dropKey()
	m.leaving, m.guard.typed = "", m.now
	switch c := m.card(); {
	case m.dialog != nil:
		m.dialogInput(paste)
	case c != nil && c.note != nil:
		m.noteInput(c, paste)
	default:
		m.beginDraft()
		m.compose(paste)
	}
}

// insert adds text to the draft.
func (m *model) insert(text string) {
	if text != "" {
		m.guard.typed = m.now
		m.compose(tea.PasteMsg{Content: text})
	}
}

func (m *model) noteInput(c *card, msg tea.Msg) {
	switch c.note.Update(msg) {
	case picker.Done:
		m.answer("t", strings.TrimSpace(c.note.Text()))
	case picker.Canceled:
		c.note = nil
	}
}
