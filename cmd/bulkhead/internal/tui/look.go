package tui

import (
	"cmp"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/picker"
	"bulkhead/cmd/bulkhead/internal/theme"
)

// Look is how the user and the terminal want things shown.
type Look struct {
	// Theme is a name of package theme. Empty is auto.
	Theme                        string
	Minimal, Accessible, NoColor bool
	// Dumb says that the terminal knows no control sequence.
	Dumb bool
}

// plain reports whether nothing is ever redrawn.
func (l Look) plain() bool { return l.Accessible || l.Dumb }

// beat is how often the sign of work moves.
func (l Look) beat() time.Duration {
	if l.Minimal {
		return time.Second
	}
	return 100 * time.Millisecond
}

func (m *model) setLook(look Look) error {
	look.Theme = cmp.Or(strings.ToLower(strings.TrimSpace(look.Theme)), theme.Auto)
	t, err := theme.Named(look.Theme)
	if err != nil {
		return err
	}
	if look.Theme == theme.Auto && m.dark != nil {
		t = theme.ForBackground(*m.dark)
	}
	if look.plain() {
		t = theme.Accessible()
	}
	if t.Minimal = t.Minimal || look.Minimal; look.NoColor {
		t = t.WithoutColor()
	}
	m.look, m.view.Theme = look, t
	m.restyle()
	return nil
}

// restyle follows a change of theme or size.
func (m *model) restyle() {
	m.view.Width = m.cols
	if m.look.plain() { // the terminal wraps, so that a screen reader gets whole sentences
		m.view.Width = 0
	}
	m.composer.Styles = m.styles()
	if m.turn != nil {
		m.commitAnswer(0)
		m.turn.stream.Restyle(m.view.Theme, m.view.Width)
	}
	for _, c := range m.cards {
		c.stale = true
	}
}

func (m *model) styles() picker.Styles {
	t := m.view.Theme
	paint := func(role theme.Role) picker.Paint { return func(text string) string { return t.Paint(role, text) } }
	return picker.Styles{Strong: paint(theme.Strong), Quiet: paint(theme.Quiet), Accent: paint(theme.Accent), Caution: paint(theme.Caution)}
}
