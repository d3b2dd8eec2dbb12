package tui

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"bulkhead/cmd/bulkhead/internal/picker"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/slash"
)

// dialog is a slash command's question, with a picker or else an input.
type dialog struct {
	picker *picker.Picker
	input  *picker.Input
	close  func(error)
	// used says that it has had a key.
	used bool
}

func (m *model) pick(title string, choices []slash.Choice, give func(int, error)) {
	if m.look.plain() {
		m.pickByNumber(title, choices, give)
		return
	}
	p := picker.New(title, choices)
	m.dialog = &dialog{picker: p, close: func(err error) {
		if err != nil {
			give(0, err)
		} else {
			give(p.Index(), nil)
		}
	}}
}

// pickByNumber lists the choices once, and takes a line.
func (m *model) pickByNumber(title string, choices []slash.Choice, give func(int, error)) {
	names, lines := make([]string, len(choices)), []string{show.Line(title)}
	for i, c := range choices {
		if names[i] = strconv.Itoa(i + 1); c.Key != 0 {
			names[i] = string(c.Key)
		}
		lines = append(lines, show.Line(strings.TrimSuffix(fmt.Sprintf("%s: %s, %s", names[i], c.Label, c.Detail), ", ")))
	}
	m.say(lines)
	var chosen func(string, error)
	chosen = func(typed string, err error) {
		if typed = strings.TrimSpace(typed); err != nil || typed == "" {
			give(0, context.Canceled)
			return
		}
		for i, c := range choices {
			if strings.EqualFold(typed, names[i]) || strings.EqualFold(typed, c.Label) {
				give(i, nil)
				return
			}
		}
		m.input("That is not one of them. Choose again, or press Enter to leave.", chosen)
	}
	m.input("Type one and press Enter, or only Enter to leave.", chosen)
}

func (m *model) input(question string, give func(string, error)) {
	in := picker.NewInput(question)
	m.dialog = &dialog{input: in, close: func(err error) { give(in.Text(), err) }}
}

// stillTyping reports whether a key goes on with a draft that was being written when the dialog opened.
func (m *model) stillTyping(key tea.KeyPressMsg) bool {
	return !m.dialog.used && key.Text != "" && !m.composer.Empty() && m.now.Before(m.drafted.Add(pauseTime))
}

func (m *model) dialogInput(msg tea.Msg) {
	d := m.dialog
	update := d.input.Update
	if d.picker != nil {
		update = d.picker.Update
	}
	d.used, m.guard.typed = true, m.now
	switch update(msg) {
	case picker.Done:
		m.dialog = nil
		d.close(nil)
	case picker.Canceled:
		m.dialog = nil
		d.close(context.Canceled)
	}
}
