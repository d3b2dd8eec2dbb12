package composer

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"bulkhead/cmd/bulkhead/internal/edit"
)

// history is what the user has sent, oldest first.
type history struct {
	entries []entry
	// back counts from the end to the entry that is shown, and shown is that entry as the buffer took it.
	back  int
	shown string
	// aside is what was being written before, and typed how much of its start was typed.
	aside string
	typed int
}

type loaded struct {
	entries []entry
	err     error
}

// add reports whether the entry is worth keeping.
func (h *history) add(e entry) bool {
	h.back = 0
	if strings.HasPrefix(strings.ToLower(e.Text), "/login ") {
		return false // people put keys there
	}
	if n := len(h.entries); strings.TrimSpace(e.Text) == "" || n > 0 && h.entries[n-1] == e {
		return false
	}
	h.entries = append(h.entries[max(0, len(h.entries)-maxEntries):], e)
	return true
}

// browsing reports whether an entry is shown untouched, so that Up and Down skip over its rows.
func (h *history) browsing(b *edit.Buffer) bool {
	return h.back > 0 && b.Text() == h.shown && b.Cursor() == len(h.shown)
}

func (m *Model) recall(back int) {
	h := &m.history
	if back < 0 || back > len(h.entries) {
		return
	}
	if h.back == 0 {
		h.aside, h.typed = m.buffer.Text(), len(m.buffer.Typed())
	}
	if back == 0 {
		m.buffer.Set(h.aside, h.typed)
	} else {
		e := h.entries[len(h.entries)-back]
		m.foreign = append(m.foreign, e.Text)
		m.buffer.Set(m.repack(e.Text, e.marker(), nil), e.marker())
	}
	h.back, h.shown = back, m.buffer.Text()
	m.hush()
}

// search looks back through the history for a piece of text.
type search struct {
	query edit.Buffer
	// at is the entry found, or the count of entries.
	at      int
	failing bool
}

func (m *Model) matches(e entry) bool {
	return strings.Contains(strings.ToLower(e.Text), strings.ToLower(m.search.query.Text()))
}

// find goes to the latest match at or before an entry.
func (m *Model) find(from int) {
	m.search.failing = true
	for i, e := range slices.Backward(m.history.entries[:min(from+1, len(m.history.entries))]) {
		if m.matches(e) {
			m.search.at, m.search.failing = i, false
			return
		}
	}
}

// searchInput reports whether the search has used the message up. Enter takes the match for editing, and never sends it.
func (m *Model) searchInput(msg tea.Msg) bool {
	s, entries := m.search, m.history.entries
	key, _ := msg.(tea.KeyPressMsg)
	switch stroke := key.Keystroke(); stroke {
	case "esc", "ctrl+g":
		m.search = nil
	case "ctrl+r", "up", "ctrl+p":
		m.find(s.at - 1)
	case "ctrl+s", "down", "ctrl+n":
		if later := slices.IndexFunc(entries[min(s.at+1, len(entries)):], m.matches); later >= 0 {
			s.at, s.failing = s.at+1+later, false
		}
	case "enter", "tab", "left", "right", "home", "end", "ctrl+a", "ctrl+e":
		if m.search = nil; s.at < len(entries) && strings.Contains(strings.ToLower(entries[s.at].Text), strings.ToLower(s.query.Text())) {
			m.recall(len(entries) - s.at)
		}
		return stroke == "enter" || stroke == "tab"
	default:
		if paste, ok := msg.(tea.PasteMsg); ok && len(paste.Content) <= maxPasteBytes {
			s.query.Replace(s.query.Cursor(), s.query.Cursor(), unixLines(paste.Content), false)
		} else if !s.query.Key(key) {
			break
		}
		m.find(len(entries))
	}
	return true
}
