// Package composer is where the user writes. Update and View do no I/O. It
// trusts keys, but not pastes, names of files or the project's commands.
package composer

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"bulkhead/cmd/bulkhead/internal/edit"
	"bulkhead/cmd/bulkhead/internal/picker"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/workers/catalog/relayed"
)

// WantFiles is the message that asks for Request.Files, whose answer goes to SetListing.
type WantFiles struct{}

// WantSkills is the message that asks for the skills, whose answer goes to SetSkills.
type WantSkills struct{}

// Model is the composer. Its owner gives Update every message that it does not know itself.
type Model struct {
	// Styles and Placeholder may be changed at any time.
	Styles      picker.Styles
	Placeholder string

	draft
	workspace     string
	width, height int
	// column is where Up and Down aim, or negative.
	column int
	// notice is shown until the next key.
	notice string
	// previous is the key before this one, unless a paste came between.
	previous tea.KeyPressMsg

	imagesAdded int

	offer   offer
	history history
	search  *search
	// waiting is set while something is fetched for the draft. Keys and pastes are held meanwhile, to keep their order.
	waiting *fetch
	held    []tea.Msg
	// sent is closed when the latest submission has been delivered.
	sent chan struct{}
}

// New returns an empty composer.
func New() *Model { return &Model{width: 80, height: 20, column: -1, offer: newOffer()} }

// Open names the workspace, and returns the command that loads its history. The user may type before it.
func (m *Model) Open(workspace string) tea.Cmd {
	if workspace == m.workspace {
		return nil
	}
	m.workspace = workspace
	return func() tea.Msg {
		entries, err := loadHistory(workspace)
		return loaded{entries, err}
	}
}

// SetListing takes the answer to WantFiles.
func (m *Model) SetListing(listing relayed.Listing) tea.Cmd {
	return func() tea.Msg { return newListed(listing) }
}

// SetPrompts takes the MCP servers' prompts, which WantSkills also asks for.
func (m *Model) SetPrompts(pins map[string]string) tea.Cmd {
	return func() tea.Msg { return listedPrompts(slash.Prompts(pins)) }
}

// SetSkills takes the answer to WantSkills.
func (m *Model) SetSkills(skills []relayed.Entry) tea.Cmd {
	return func() tea.Msg { return listedSkills(skills) }
}

// Accept takes a suggestion as text that the user did not type, so it is no command and makes the console read no file.
func (m *Model) Accept(suggestion string) {
	m.insert(suggestion)
	m.hush()
}

// SetSize gives the width, and the most rows that the composer may take.
func (m *Model) SetSize(width, height int) { m.width, m.height = max(width, 6), max(height, 1) }

// Empty reports whether nothing is written.
func (m *Model) Empty() bool { return m.buffer.Text() == "" && m.search == nil && m.waiting == nil }

// Clear drops what is written. The undo key brings it back.
func (m *Model) Clear() {
	m.buffer.Set("", 0)
	m.search, m.waiting, m.held, m.notice = nil, nil, nil, ""
	m.history.back = 0
	m.offer.close()
}

// Modal reports whether a list or a search is open, which Esc closes.
func (m *Model) Modal() bool { return m.search != nil || len(m.offer.choices) > 0 }

// Update takes keys, pastes and the composer's own messages.
func (m *Model) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg, tea.PasteMsg:
		return m.input(msg)
	case fetched:
		if msg.of != m.waiting {
			return nil
		}
		held := m.held
		m.waiting, m.held = nil, nil
		m.take(msg)
		var cmds []tea.Cmd
		for _, msg := range held {
			cmds = append(cmds, m.input(msg))
		}
		return tea.Batch(cmds...)
	case edited:
		m.takeEdited(msg)
	case loaded:
		m.history.entries = slices.Concat(msg.entries, m.history.entries)
		if m.search != nil {
			m.search.at += len(msg.entries)
			m.find(m.search.at)
		}
		m.tell(msg.err)
	case listed, userCommands, listedSkills, listedPrompts:
		m.offer.learn(msg)
		return m.suggest()
	case refused:
		m.Restore(msg.submission)
		m.tell(msg.err)
	case unsaved:
		m.tell(msg.err)
	}
	return nil
}

func (m *Model) tell(err error) {
	if err != nil {
		m.notice = err.Error()
	}
}

func (m *Model) input(msg tea.Msg) tea.Cmd {
	if m.waiting != nil {
		m.held = append(m.held, msg)
		return nil
	}
	m.notice = ""
	key, isKey := msg.(tea.KeyPressMsg)
	defer func() { m.previous = key }()
	if m.search != nil && m.searchInput(msg) {
		return nil
	}
	var cmd tea.Cmd
	if paste, ok := msg.(tea.PasteMsg); ok {
		cmd = m.paste(paste.Content)
	} else if isKey && !m.offerKey(key) {
		cmd = m.key(key)
	}
	return tea.Batch(cmd, m.suggest())
}

func (m *Model) key(key tea.KeyPressMsg) tea.Cmd {
	at, column := m.buffer.Cursor(), m.column
	m.column = -1
	switch stroke := key.Keystroke(); {
	case stroke == "enter" && strings.HasSuffix(m.previous.Text, `\`) && strings.HasSuffix(m.buffer.Text()[:at], `\`):
		m.buffer.Replace(at-1, at, "\n", true)
	case stroke == "enter":
		return m.submit()
	case stroke == "shift+enter", stroke == "alt+enter", stroke == "ctrl+j":
		m.buffer.Replace(at, at, "\n", true)
	case stroke == "up", stroke == "ctrl+p":
		m.vertical(-1, column)
	case stroke == "down", stroke == "ctrl+n":
		m.vertical(1, column)
	case stroke == "ctrl+r":
		m.search = &search{at: len(m.history.entries)}
	case stroke == "ctrl+g", stroke == "ctrl+e" && m.previous.Keystroke() == "ctrl+x":
		return m.openEditor()
	case stroke == "ctrl+v", stroke == "alt+v":
		return m.fetchClipboard()
	case stroke == "tab":
		m.offer.quiet = nil
	case strings.ContainsFunc(edit.Printed(key), isFold):
		m.insert(key.Text)
	default:
		m.buffer.Key(key)
	}
	return nil
}

// vertical moves by a row, and past the first or the last into the history.
func (m *Model) vertical(step, column int) {
	layout := m.layout()
	if y := layout.Y + step; y < 0 || y >= layout.Height() || m.history.browsing(&m.buffer) {
		m.recall(m.history.back - step)
		return
	}
	if m.column = column; column < 0 {
		m.column = layout.X
	}
	m.buffer.Move(layout.Offset(m.column, layout.Y+step))
}
