// Package composer is where the user writes. Update and View do no I/O. It
// trusts keys, but not pastes, names of files or the project's commands.
package composer

import (
	tea "charm.land/bubbletea/v2"

	"bulkhead/cmd/bulkhead/internal/edit"
	"bulkhead/cmd/bulkhead/internal/picker"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// Kind says what a submission is.
type Kind uint8

// The kinds.
const (
	Prompt  Kind = iota // Text goes to the model, with Attach.
	Slash               // Text, with its slash, is for slash.Run.
	Shell               // Text, less its !, runs in the sandbox.
	Outside             // Text, less its !!, runs with no sandbox.
)

// Submission is the message for what the user has sent. They arrive in order.
type Submission struct {
	Kind   Kind
	Text   string
	Attach []api.Attachment
	// Shown is the text as the user saw it, with its ! and with pastes folded. It is not yet safe to show.
	Shown string
}

// WantFiles is the message that asks for Request.Files, whose answer goes to SetListing.
type WantFiles struct{}

// Model is the composer. Its owner gives Update every message that it does not know itself.
type Model struct {
	// Styles and Placeholder may be changed at any time.
	Styles      picker.Styles
	Placeholder string

	buffer edit.Buffer
	width  int
}

// New returns an empty composer.
func New() *Model { return &Model{width: 80} }

// Open names the workspace, and returns the command that loads its history. The user may type before it.
func (m *Model) Open(string) tea.Cmd { return nil }

// SetListing takes the answer to WantFiles.
func (m *Model) SetListing(wire.Listing) tea.Cmd { return nil }

// SetSize gives the width, and the most rows that the composer may take.
func (m *Model) SetSize(width, _ int) { m.width = width }

// Empty reports whether nothing is written.
func (m *Model) Empty() bool { return m.buffer.Text() == "" }

// Clear drops what is written. The undo key brings it back.
func (m *Model) Clear() { m.buffer.Set("", 0) }

// Restore puts a submission back, before anything that is written, as when a queued one is taken back.
func (m *Model) Restore(s Submission) { m.buffer.Replace(0, 0, s.Text, false) }

// Modal reports whether a list or a search is open, which Esc closes.
func (m *Model) Modal() bool { return false }

// Update takes keys, pastes and the composer's own messages.
func (m *Model) Update(msg tea.Msg) tea.Cmd {
	if key, ok := msg.(tea.KeyPressMsg); ok && !m.buffer.Key(key) && key.Keystroke() == "enter" && !m.Empty() {
		s := Submission{Text: m.buffer.Text(), Shown: m.buffer.Text()}
		m.Clear()
		return func() tea.Msg { return s }
	}
	return nil
}

// View returns the lines, and the cursor's place in them.
func (m *Model) View() (string, *tea.Cursor) {
	layout := m.buffer.Layout(m.width-2, nil)
	return "> " + layout.Row(layout.Y), tea.NewCursor(2+layout.X, 0)
}
