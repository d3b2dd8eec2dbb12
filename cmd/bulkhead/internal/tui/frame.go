package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
	"bulkhead/cmd/bulkhead/internal/view"
)

const (
	// draftRows is what the composer gets under a card.
	draftRows = 2
	// unwrapped is the width of input where the terminal does the wrapping.
	unwrapped = 4000
	// detailedCrew is how many subagents can have a second row each.
	detailedCrew = 4
	// workingCells is what the line of a turn needs beside its words.
	workingCells = 32
)

// frame is the live area: what is going on, a card or the composer, and the status bar.
func (m *model) frame() frame {
	switch {
	case m.ended || m.away:
		return frame{}
	case m.look.plain() && m.login() != nil:
		return m.plainLogin(m.login())
	case m.look.plain():
		return m.plainFrame()
	}
	var f frame
	f.add("")
	switch c := m.card(); {
	case m.login() != nil:
		m.drawLogin(&f, m.login())
	case m.dialog != nil:
		f.place(m.dialogView(m.cols))
	case c != nil:
		m.drawCard(&f, c)
	default:
		f.place(m.composer.View())
	}
	f.add(m.quiet(m.hint())...)
	f.add(m.statusBar())

	above := m.activity()
	above = above[max(0, min(len(above), len(above)+len(f.rows)-m.rows+1)):]
	f.rows, f.y = append(above, f.rows...), f.y+len(above)
	if over := len(f.rows) - m.rows; over > 0 {
		f.rows, f.y, f.cursor = f.rows[over:], f.y-over, f.cursor && f.y >= over
	}
	return f
}

// place adds a part that may have the cursor.
func (f *frame) place(text string, cursor *tea.Cursor) {
	if cursor != nil {
		f.x, f.y, f.cursor = cursor.X, len(f.rows)+cursor.Y, true
	}
	f.add(strings.Split(text, "\n")...)
}

func (m *model) fitComposer() {
	m.composer.Placeholder = "Ask for anything"
	switch {
	case m.look.plain():
		m.composer.Placeholder = ""
		m.composer.SetSize(unwrapped, 100)
	case m.card() != nil:
		m.composer.Placeholder = "Type your answer"
		m.composer.SetSize(m.cols, draftRows)
	default:
		if m.busy() {
			m.composer.Placeholder = "Type to queue a message"
		} else if suggestion := m.suggestion(); suggestion != "" {
			m.composer.Placeholder = suggestion
		}
		m.composer.SetSize(m.cols, max(1, m.rows/2))
	}
}

func (m *model) dialogView(width int) (string, *tea.Cursor) {
	if p := m.dialog.picker; p != nil {
		return p.View(width, m.rows-4, m.styles())
	}
	return m.dialog.input.View(width, m.styles())
}

func (m *model) quiet(safe string) []string {
	if safe == "" {
		return nil
	}
	return []string{m.view.Theme.Paint(theme.Quiet, ansi.Truncate("  "+safe, m.cols, "…"))}
}

// hint is the one thing most worth knowing about the keys, if there is any.
func (m *model) hint() string {
	switch {
	case m.leaving != "":
		return "Press Ctrl-" + strings.ToUpper(strings.TrimPrefix(m.leaving, "ctrl+")) + " again to leave."
	case m.dialog != nil, m.login() != nil:
	case len(m.cards) > 1:
		return show.Count(len(m.cards)-1, "more question") + " after this one."
	case len(m.cards) > 0:
	case len(m.queue) > 0 && m.composer.Empty():
		return "Up takes the last queued message back."
	case m.offered != nil && m.composer.Empty():
		return "Tab attaches the output to your next message."
	case m.suggestion() != "":
		return "Tab takes the suggestion."
	case len(m.attached) > 0:
		return show.Count(len(m.attached), "output") + " attached. Esc drops it."
	}
	return ""
}

func (m *model) statusBar() string {
	switch m.session.phase {
	case opening:
		return m.view.Theme.Paint(theme.Quiet, ansi.Truncate("starting the sandbox"+m.onHost()+"…", m.cols, "…"))
	case dead:
		return m.view.Theme.Paint(theme.Bad, "no supervisor: Enter starts it again")
	}
	return m.view.StatusBar(m.status())
}

// activity is what is unfinished. If it is too tall, its top is left out.
func (m *model) activity() (rows []string) {
	block := func(lines []string) {
		if len(lines) > 0 {
			rows = append(append(rows, ""), lines...)
		}
	}
	var working []string
	if t := m.turn; t != nil {
		reads, others := slices.Clone(t.reads), []string(nil)
		for _, r := range t.running {
			r.Elapsed = m.now.Sub(r.began)
			switch subagent := m.session.crew[r.ID]; {
			case subagent != nil:
				others = append(others, m.view.Subagent(*subagent, r.Elapsed, len(m.session.crew) > detailedCrew)...)
			case r.Agent != "", r.Auto && r.Elapsed < time.Second:
			case view.IsRead(r.Call):
				reads = append(reads, r.Call)
			default:
				others = append(others, m.view.Call(r.Call, false)...)
			}
		}
		block(m.view.Reads(reads))
		block(others)
		if answer := slices.Concat(t.held, t.stream.Tail()); t.printed && !t.broken {
			rows = append(rows, answer...)
		} else {
			block(answer)
		}
		if t.reasoning.Len() > 0 {
			block(m.view.Thinking(t.reasoning.String()))
		}
		what := cmp.Or(show.Clip(m.session.side.Narration, max(10, m.cols-workingCells)), "Working")
		if t.compacting {
			what = "Compacting the conversation"
		}
		working = append(m.view.Working(doing(what, t.stopping), m.now.Sub(t.began)), m.view.ActiveTask(show.Tasks(nil, m.session.board.Tasks))...)
	}
	if s := m.shell; s != nil {
		if len(s.partial) > 0 {
			rows = m.view.Text("  " + strings.ToValidUTF8(string(s.partial[max(0, len(s.partial)-m.cols):]), ""))
		}
		working = m.view.Working(doing("Running", s.stopping), m.now.Sub(s.began))
	}
	if m.card() != nil || m.login() != nil {
		working = nil
	}
	var queued []string
	for _, s := range m.queue {
		queued = append(queued, s.Shown)
	}
	block(slices.Concat(working, m.view.Queued(queued), m.linkLine()))
	block(m.notices())
	return rows
}

func doing(what string, stopping bool) string {
	if stopping {
		return "Stopping"
	}
	return what
}

// cardRoom is how many rows of a card's body are shown at once. It does not change as the user types.
func (m *model) cardRoom(c *card) int {
	const others = 5 // a blank row, the row about paging, a hint, the status bar, and one to spare
	return m.rows - others - draftRows - len(c.drawn.Title) - max(2, len(c.drawn.Keys))
}

func (m *model) drawCard(f *frame, c *card) {
	body, room := c.drawn.Body, m.cardRoom(c)
	f.add(c.drawn.Title...)
	switch {
	case c.printed:
		f.add(c.drawn.Above...)
	case len(body) > room:
		f.add(body[c.top : c.top+room]...)
		paging := fmt.Sprintf("  %d-%d of %d. Space: more, Ctrl-O: all", c.top+1, c.top+room, len(body))
		f.add(m.view.Theme.Paint(theme.Caution, ansi.Truncate(paging, m.cols, "…")))
	default:
		f.add(body...)
	}
	if c.note != nil {
		f.place(c.note.View(m.cols, m.styles()))
		return
	}
	keys := make([]string, len(c.drawn.Keys))
	switch {
	case c.answering && !m.composer.Empty():
		copy(keys, m.quiet("Enter sends this as your answer."))
	case m.armed() && c.read:
		copy(keys, c.drawn.Keys)
	case m.armed() && c.isQuestion():
		copy(keys, m.quiet("Read to the end to choose, or type your answer."))
	case m.armed():
		copy(keys, m.quiet("Read to the end to allow it. [n] no"))
	case !m.composer.Empty():
		copy(keys, m.quiet("Pause your typing to answer."))
	}
	if f.add(keys...); !m.composer.Empty() || c.isQuestion() {
		draft, cursor := m.composer.View()
		rows := strings.Split(draft, "\n")
		f.place(strings.Join(rows[:min(len(rows), draftRows)], "\n"), nil)
		if cursor != nil && cursor.Y < draftRows {
			f.x, f.y, f.cursor = cursor.X, len(f.rows)-min(len(rows), draftRows)+cursor.Y, true
		}
	}
}
