package edit

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"bulkhead/cmd/bulkhead/internal/show"
)

// Layout is a buffer wrapped to a width.
type Layout struct {
	rows [][]cell
	// X and Y are the cursor's column and row.
	X, Y int
}

// A cell is one character. Each line ends with an empty one, for the cursor to rest on.
type cell struct {
	offset, width int
	shown         string
}

// Layout wraps at spaces where it can. look, if not nil, may say how to show a character.
func (b *Buffer) Layout(width int, look func(character string) string) Layout {
	width = max(width, 2)
	var l Layout
	cells := make([]cell, 0, len(b.text)+1)
	start, space, used := 0, 0, 0
	endRow := func(at int) {
		l.rows, start, used = append(l.rows, cells[start:at]), at, 0
		for _, c := range cells[at:] {
			used += c.width
		}
	}
	for at := 0; at <= len(b.text); {
		character := first(b.text[at:])
		c := cell{offset: at}
		c.shown, c.width = draw(character, width, look)
		for used > 0 && used+max(1, c.width) > width {
			if space <= start {
				space = len(cells)
			}
			endRow(space)
		}
		cells, used = append(cells, c), used+c.width
		switch character {
		case " ", "\t":
			space = len(cells)
		case "", "\n":
			endRow(len(cells))
		}
		at += max(1, len(character))
	}
	for y, row := range l.rows {
		x := 0
		for _, c := range row {
			if c.offset > b.cursor {
				return l
			}
			l.X, l.Y, x = x, y, x+c.width
		}
	}
	return l
}

func draw(character string, width int, look func(string) string) (shown string, cells int) {
	switch {
	case character == "" || character == "\n":
		return "", 0
	case character == "\t":
		shown = "    "
	case len(character) == 1 && ' ' <= character[0] && character[0] <= '~':
		return character, 1
	case look != nil:
		shown = look(character)
	}
	if shown == "" {
		if shown = show.Prose(character); ansi.StringWidth(shown) == 0 {
			shown = show.Exact(character)
		}
	}
	shown = ansi.Truncate(shown, width, "…")
	return shown, ansi.StringWidth(shown)
}

// Height counts the rows.
func (l Layout) Height() int { return len(l.rows) }

// Row is one row, safe to show.
func (l Layout) Row(y int) string {
	var out strings.Builder
	for _, c := range l.rows[y] {
		out.WriteString(c.shown)
	}
	return out.String()
}

// Offset is the place in the text at a column of a row, or the nearest before it.
func (l Layout) Offset(x, y int) (offset int) {
	for _, c := range l.rows[y] {
		if offset, x = c.offset, x-c.width; x < 0 {
			break
		}
	}
	return offset
}
