package layout

import (
	"strings"
	"unicode/utf8"

	"bulkhead/cmd/bulkhead/internal/theme"
)

// Wrap fills rows with whole words where it can, and drops the spaces between
// rows. There is always one row. A width of zero or less is no limit.
func (l Line) Wrap(width int) []Line { return l.rows(width, true) }

// Break fills each row to its end, and drops nothing.
func (l Line) Break(width int) []Line { return l.rows(width, false) }

// Clip is the line, or its start and an ellipsis.
func (l Line) Clip(width int) Line {
	if l = l.Untab(); width <= 0 || l.Width() <= width {
		return l
	}
	end, _ := fit(l.String(), width-1, false)
	return l.cutter()(0, end).Add(theme.Quiet, "…")
}

func (l Line) rows(width int, words bool) (rows []Line) {
	if l = l.Untab(); width <= 0 {
		return []Line{l}
	}
	text, cut := l.String(), l.cutter()
	for at := 0; at < len(text) || rows == nil; {
		end, resume := fit(text[at:], width, words)
		if resume == 0 { // one character is wider than the row
			_, end = utf8.DecodeRuneInString(text[at:])
			resume = end
		}
		rows = append(rows, cut(at, at+end))
		at += resume
	}
	return rows
}

// fit says where the first row of text ends, and where the next begins.
func fit(text string, width int, words bool) (end, resume int) {
	gap, inWord := 0, false
	for used := 0; end < len(text); {
		size, cells := next(text[end:])
		space := text[end] == ' '
		if inWord && (space || cells > 1 && size == 3) { // Chinese and Japanese break anywhere
			gap = end
		}
		if used += cells; used > width {
			if !words || gap == 0 {
				return end, end
			}
			return gap, len(text) - len(strings.TrimLeft(text[gap:], " "))
		}
		end, inWord = end+size, !space
	}
	return end, end
}

// cutter returns a function that takes ranges of the line's bytes, in rising order.
func (l Line) cutter() func(from, to int) Line {
	start := 0
	return func(from, to int) (part Line) {
		for ; len(l) > 0; l = l[1:] {
			end := start + len(l[0].Text)
			if lo, hi := max(from, start), min(to, end); lo < hi {
				part = append(part, Span{l[0].Role, l[0].Text[lo-start : hi-start]})
			}
			if end > to {
				break
			}
			start = end
		}
		return part
	}
}

// Room is what is left of width after used cells: enough for any one character, or no limit.
func Room(width, used int) int {
	if width <= 0 {
		return 0
	}
	return max(width-used, 2)
}
