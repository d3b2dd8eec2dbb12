package composer

import (
	"context"
	"errors"
	"strings"

	tea "charm.land/bubbletea/v2"

	"bulkhead/cmd/bulkhead/internal/editor"
)

var errNotOpen = errors.New("the session is not open yet")

type edited struct {
	text string
	err  error
}

func (m *Model) openEditor() tea.Cmd {
	if m.workspace == "" {
		m.tell(errNotOpen)
		return nil
	}
	e := editor.New(context.Background(), m.workspace, m.unfold(fold.sent))
	return tea.Exec(e, func(err error) tea.Msg { return edited{e.Text, err} })
}

func (m *Model) takeEdited(e edited) {
	if m.tell(e.err); e.err != nil || e.text == m.unfold(fold.sent) {
		return
	}
	typed := 0
	if marker := m.marked().marker(); strings.HasPrefix(e.text, marker) {
		typed = len(marker)
	}
	m.buffer.Set(m.repack(e.text, typed, m.images()), typed)
	m.hush()
}
