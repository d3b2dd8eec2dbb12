// Package picker has the small dialogs: a fuzzy picker and a one-line input.
// They do no I/O, and show whatever they are given as text.
package picker

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/slash"
)

// Paint colours safe text. A nil one leaves it plain.
type Paint func(text string) string

// On applies p.
func (p Paint) On(text string) string {
	if p == nil || text == "" {
		return text
	}
	return p(text)
}

// Styles are a theme's colours. The zero value is plain text.
type Styles struct{ Strong, Quiet, Accent, Caution Paint }

// Rows draws at most height choices, around the selected one.
func Rows(choices []slash.Choice, selected, width, height int, styles Styles) []string {
	top := max(0, min(selected-height/2, len(choices)-height))
	choices = choices[top:min(len(choices), top+max(0, height))]
	labels, column := make([]string, len(choices)), 0
	for i, c := range choices {
		if labels[i] = show.Line(c.Label); c.Key != 0 {
			labels[i] = "[" + show.Line(string(c.Key)) + "] " + labels[i]
		}
		if c.Detail != "" {
			column = max(column, min(ansi.StringWidth(labels[i]), width/2))
		}
	}
	for i, c := range choices {
		row := "  " + labels[i]
		if top+i == selected {
			row = styles.Accent.On("> " + labels[i])
		}
		if c.Detail != "" {
			row += strings.Repeat(" ", 2+max(0, column-ansi.StringWidth(labels[i]))) + styles.Quiet.On(show.Line(c.Detail))
		}
		labels[i] = ansi.Truncate(row, width, "…")
	}
	return labels
}

// Step is how far a key moves in a list, or zero.
func Step(keystroke string) int {
	switch keystroke {
	case "up", "ctrl+p", "shift+tab":
		return -1
	case "down", "ctrl+n":
		return 1
	}
	return 0
}
