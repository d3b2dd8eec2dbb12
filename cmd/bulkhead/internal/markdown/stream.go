// Package markdown renders a model's answer as it arrives.
package markdown

import (
	"strings"

	"bulkhead/cmd/bulkhead/internal/layout"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
)

// Stream renders one answer.
type Stream struct {
	theme   theme.Theme
	width   int
	partial string
}

// New starts an answer. A width of zero is no limit.
func New(t theme.Theme, width int) *Stream { return &Stream{theme: t, width: width} }

// Render is a whole text at once.
func Render(text string, t theme.Theme, width int) []string {
	s := New(t, width)
	return append(s.Write(text), s.Close()...)
}

// Restyle applies to the lines that are not yet final.
func (s *Stream) Restyle(t theme.Theme, width int) { s.theme, s.width = t, width }

// Write takes a piece, and returns the lines that it made final.
func (s *Stream) Write(piece string) (final []string) {
	s.partial += piece
	for {
		line, rest, found := strings.Cut(s.partial, "\n")
		if !found {
			return final
		}
		final, s.partial = append(final, s.rows(line)...), rest
	}
}

// Tail is how the rest looks for now.
func (s *Stream) Tail() []string {
	if s.partial == "" {
		return nil
	}
	return s.rows(s.partial)
}

// Close returns the last lines, and leaves the stream ready for another answer.
func (s *Stream) Close() []string {
	last := s.Tail()
	s.partial = ""
	return last
}

func (s *Stream) rows(line string) (rows []string) {
	for _, row := range layout.Of(theme.Plain, show.Prose(line)).Wrap(s.width) {
		rows = append(rows, row.String())
	}
	return rows
}
