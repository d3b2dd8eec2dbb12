package tui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"bulkhead/sandbox"
)

// announceStatus stands in for the status bar where there is none.
func (m *model) announceStatus() {
	if m.look.plain() {
		m.transcript.add([]string{"Status: " + m.view.StatusBar(m.status())})
	}
}

// announceRemarks reads out what the composer has under the draft, such as completions, once the typing pauses.
func (m *model) announceRemarks() {
	if !m.look.plain() {
		return
	}
	text, cursor := m.composer.View()
	rows := strings.Split(text, "\n")[cursor.Y+1:]
	switch remarks, due := strings.Join(rows, "\n"), m.guard.typed.Add(pauseTime); {
	case remarks == m.announced:
	case remarks != "" && m.now.Before(due):
		m.wakeAt(due)
	default:
		m.announced = remarks
		m.say(rows)
	}
}

// plainFrame is only what is being typed, behind a prompt that names a weak sandbox.
func (m *model) plainFrame() frame {
	text, cursor := m.composer.View()
	switch c := m.card(); {
	case m.dialog != nil:
		text, cursor = m.dialogView(unwrapped)
	case c != nil && c.note != nil:
		text, cursor = c.note.View(unwrapped, m.styles())
	case c != nil && m.composer.Empty():
		if m.armed() {
			return frame{rows: []string{"Your answer: "}}
		}
		return frame{}
	case m.sending, m.composer.Empty() && !m.composer.Modal() && !m.idle() && m.session.phase != dead:
		return frame{}
	}
	rows := strings.Split(text, "\n")[:cursor.Y+1]
	for i := range rows {
		rows[i] = strings.TrimRight(rows[i], " ")
	}
	rows[cursor.Y] += strings.Repeat(" ", max(0, cursor.X-ansi.StringWidth(rows[cursor.Y])))
	switch strength := m.session.info.Sandbox.Strength; {
	case strength == sandbox.Reduced:
		rows[0] = "(weak sandbox) " + rows[0]
	case strength != sandbox.Full && strength != "":
		rows[0] = "(no sandbox) " + rows[0]
	}
	return frame{rows: rows}
}
