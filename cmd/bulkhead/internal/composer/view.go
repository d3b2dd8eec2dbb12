package composer

import (
	"fmt"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"bulkhead/cmd/bulkhead/internal/edit"
	"bulkhead/cmd/bulkhead/internal/picker"
	"bulkhead/cmd/bulkhead/internal/show"
)

const (
	gutter                    = 2
	maxDraftRows, maxListRows = 12, 8
)

func (m *Model) layout() edit.Layout {
	return m.buffer.Layout(m.width-gutter, func(character string) string {
		if r, _ := utf8.DecodeRuneInString(character); isFold(r) && int(r-firstFold) < len(m.folds) {
			return m.Styles.Accent.On(show.Line(m.folds[r-firstFold].label()))
		}
		return ""
	})
}

// View returns the lines, and the cursor's place in them.
func (m *Model) View() (string, *tea.Cursor) {
	if m.search != nil {
		return m.viewSearch()
	}
	layout, below := m.layout(), m.below()
	below = below[:min(len(below), m.height-1)]
	rows := min(layout.Height(), maxDraftRows, m.height-len(below))
	top := max(0, min(layout.Y-rows/2, layout.Height()-rows))
	lines := make([]string, rows)
	for i := range lines {
		margin := "  "
		switch y := top + i; {
		case y == 0:
			margin = m.Styles.Accent.On("> ")
		case i == 0:
			margin = m.Styles.Quiet.On("↑ ")
		case i == rows-1 && y < layout.Height()-1:
			margin = m.Styles.Quiet.On("↓ ")
		}
		lines[i] = margin + layout.Row(top+i)
	}
	if m.buffer.Text() == "" {
		lines[0] += m.Styles.Quiet.On(ansi.Truncate(show.Line(m.Placeholder), m.width-gutter, "…"))
	}
	return strings.Join(append(lines, below...), "\n"), tea.NewCursor(gutter+layout.X, layout.Y-top)
}

// below is what goes under the draft: a notice, the list, or what Enter will do.
func (m *Model) below() []string {
	o := &m.offer
	query, symbol := o.target.symbolQuery()
	switch kind := m.marked(); {
	case m.notice != "":
		return m.remark(m.Styles.Caution, m.notice)
	case m.waiting != nil:
		return m.remark(m.Styles.Quiet, "reading "+m.waiting.what+"…")
	case len(o.choices) > 0:
		rows := picker.Rows(o.choices, o.selected, m.width-gutter, min(maxListRows, m.height-1), m.Styles)
		for i, row := range rows {
			rows[i] = "  " + row
		}
		if o.target.command && o.user != nil && o.user.err != nil {
			rows = append(rows, m.remark(m.Styles.Caution, "some of your commands are left out: see /help")...)
		} else if !o.target.command && !symbol && o.files.Cut {
			rows = append(rows, m.remark(m.Styles.Quiet, "not every file is listed")...)
		}
		return rows
	case symbol:
		return m.remark(m.Styles.Quiet, o.symbolRemark(query))
	case kind == Outside:
		return m.remark(m.Styles.Caution, "runs as you, with NO sandbox")
	case kind == Shell:
		return m.remark(m.Styles.Quiet, "runs in the sandbox")
	case kind == Slash:
		for _, c := range o.table {
			if name := strings.TrimSpace(m.buffer.Text()[1:]); c.Args != "" && name != "" && (name == c.Name || name == c.Alias) {
				return m.remark(m.Styles.Quiet, "/"+name+" "+c.Args)
			}
		}
	case strings.HasPrefix(m.buffer.Text(), "!"):
		return m.remark(m.Styles.Quiet, "goes to the model, since you did not type the !")
	}
	return nil
}

func (m *Model) remark(paint picker.Paint, text string) []string {
	lines := strings.Split(ansi.Wrap(strings.ReplaceAll(show.Prose(text), "\t", " "), m.width-gutter, ""), "\n")
	for i, line := range lines {
		lines[i] = "  " + paint.On(ansi.Truncate(line, m.width-gutter, ""))
	}
	return lines
}

func (m *Model) viewSearch() (string, *tea.Cursor) {
	s, found := m.search, ""
	if s.at < len(m.history.entries) && m.matches(m.history.entries[s.at]) {
		text := m.history.entries[s.at].Text
		for line := range strings.Lines(text) {
			if found == "" || m.matches(entry{Text: line}) && !m.matches(entry{Text: found}) {
				found = strings.TrimSuffix(line, "\n")
			}
		}
		found = show.Prose(strings.ReplaceAll(fmt.Sprintf("%.*s", m.width, found), "\t", " "))
	}
	label := "search: "
	if s.failing {
		label = "no match: "
	}
	if s.failing && found != "" {
		label = "no more: "
	}
	label = label[:min(len(label), m.width-2)]
	layout := s.query.Layout(m.width-len(label), nil)
	view, y := m.Styles.Quiet.On(label)+layout.Row(layout.Y), 0
	if m.height > 1 {
		view, y = m.Styles.Accent.On("> ")+ansi.Truncate(found, m.width-gutter, "…")+"\n"+view, 1
	}
	return view, tea.NewCursor(len(label)+layout.X, y)
}
