// Package markdown renders a model's answer as it arrives, and trusts none of it.
//
// Blocks are followed a line at a time and never parsed twice, so the work is
// linear and the result does not depend on how the text was split; goldmark parses
// what is inside them. A line end in a paragraph is kept. HTML and reference
// links show as they were written, since a later line cannot change a printed one.
package markdown

import (
	"slices"
	"strings"
	"unicode/utf8"

	"bulkhead/cmd/bulkhead/internal/theme"
)

// maxLine is how many bytes of one line are held back. A longer one is taken in parts.
const maxLine = 2048

// Stream renders one answer. Its lines have no line ends, no control sequences
// but the theme's colours, and are no wider than asked.
type Stream struct {
	blocks  blocks
	partial string
}

// New starts an answer. A width of zero is no limit.
func New(t theme.Theme, width int) *Stream {
	return &Stream{blocks: blocks{theme: t, width: width}}
}

// Render is a whole text at once.
func Render(text string, t theme.Theme, width int) []string {
	s := New(t, width)
	return append(s.Write(text), s.Close()...)
}

// Restyle applies to the lines that are not yet final.
func (s *Stream) Restyle(t theme.Theme, width int) { s.blocks.theme, s.blocks.width = t, width }

// Write takes a piece, and returns the lines that it made final.
func (s *Stream) Write(piece string) []string {
	s.partial += piece
	for {
		if end := strings.IndexByte(s.partial[:min(len(s.partial), maxLine+1)], '\n'); end >= 0 {
			s.blocks.take(strings.TrimSuffix(s.partial[:end], "\r"), false)
			s.partial = s.partial[end+1:]
		} else if len(s.partial) > maxLine {
			end = cutPoint(s.partial)
			s.blocks.take(s.partial[:end], true)
			s.partial = s.partial[end:]
		} else {
			return s.blocks.drain()
		}
	}
}

// cutPoint prefers a space outside any emphasis, code span or link.
func cutPoint(long string) int {
	const tries = 12
	end := maxLine
	for range tries {
		if end = strings.LastIndexByte(long[:end], ' '); end < maxLine/2 {
			break
		}
		if balanced(long[:end]) {
			return end + 1
		}
	}
	for end = maxLine; end > maxLine-utf8.UTFMax+1 && !utf8.RuneStart(long[end]); {
		end--
	}
	return end
}

// Tail is how the rest looks for now: the open paragraph or table, and the unfinished line.
func (s *Stream) Tail() []string {
	ahead := s.blocks
	ahead.open, ahead.paragraph, ahead.table.rows = slices.Clone(ahead.open), slices.Clip(ahead.paragraph), slices.Clip(ahead.table.rows)
	partial := strings.TrimSuffix(s.partial, "\r")
	for at := max(0, len(partial)-utf8.UTFMax+1); at < len(partial); at++ {
		if !utf8.FullRuneInString(partial[at:]) {
			partial = partial[:at]
		}
	}
	if partial != "" || ahead.continued {
		ahead.take(partial, false)
	}
	ahead.flush()
	return ahead.drain()
}

// Close returns the last lines, and leaves the stream ready for another answer.
func (s *Stream) Close() []string {
	if s.partial != "" || s.blocks.continued {
		s.blocks.take(s.partial, false)
	}
	s.blocks.closeFrom(0)
	last := s.blocks.drain()
	*s = *New(s.blocks.theme, s.blocks.width)
	return last
}
