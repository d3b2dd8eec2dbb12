package picker

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"bulkhead/cmd/bulkhead/internal/edit"
	"bulkhead/cmd/bulkhead/internal/show"
)

const maxLine = 4096

// Outcome says whether a dialog is over.
type Outcome uint8

// The outcomes.
const (
	Open Outcome = iota
	Done
	Canceled
)

// Input asks for one line.
type Input struct {
	question string
	buffer   edit.Buffer
	refused  bool
}

// NewInput returns an empty input.
func NewInput(question string) *Input { return &Input{question: question} }

// Text is what has been typed.
func (in *Input) Text() string { return in.buffer.Text() }

// Update takes keys and pastes. A paste never ends the dialog.
func (in *Input) Update(msg tea.Msg) Outcome {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		if in.refused = len(in.Text())+len(msg.Content) > maxLine; !in.refused {
			lines := strings.FieldsFunc(msg.Content, func(r rune) bool { return r == '\r' || r == '\n' })
			in.buffer.Replace(in.buffer.Cursor(), in.buffer.Cursor(), strings.Join(lines, " "), false)
		}
	case tea.KeyPressMsg:
		in.refused = false
		switch msg.Keystroke() {
		case "enter", "ctrl+j":
			return Done
		case "esc", "ctrl+c", "ctrl+g":
			return Canceled
		}
		in.buffer.Key(msg)
	}
	return Open
}

// View returns the lines, and the cursor's place in them.
func (in *Input) View(width int, styles Styles) (string, *tea.Cursor) {
	lines := in.title(width, styles)
	layout := in.buffer.Layout(width-2, nil)
	cursor := tea.NewCursor(2+layout.X, len(lines))
	lines = append(lines, styles.Accent.On("? ")+layout.Row(layout.Y))
	if in.refused {
		lines = append(lines, styles.Caution.On(ansi.Truncate("That paste is too long for one line.", width, "…")))
	}
	return strings.Join(lines, "\n"), cursor
}

func (in *Input) title(width int, styles Styles) []string {
	lines := strings.Split(ansi.Wrap(show.Line(in.question), max(2, width), ""), "\n")
	if len(lines) > 3 {
		lines = append(lines[:2], ansi.Truncate(lines[2]+" "+lines[3], width-1, "")+"…")
	}
	for i, line := range lines {
		lines[i] = styles.Strong.On(line)
	}
	return lines
}
