package markdown

import (
	"strconv"
	"strings"

	"bulkhead/cmd/bulkhead/internal/layout"
	"bulkhead/cmd/bulkhead/internal/theme"
)

// maxDepth bounds nesting. Deeper markers show as text.
const maxDepth = 16

// container is an open quote or list item.
type container struct {
	// indent is where an item's content starts. It is zero for a quote.
	indent int
	// number is that of an item in a numbered list, or -1.
	number int
	// first stands before its first row, and rest before the others once that is shown.
	first, rest layout.Line
	shown       bool
}

// match takes off the marks of as many open containers as the line goes on with.
func (b *blocks) match(line string) (rest string, matched int) {
	for _, c := range b.open {
		switch indent, text := indentOf(line); {
		case c.indent == 0 && indent < 4 && strings.HasPrefix(text, ">"):
			line = dedent(text[1:], 1)
		case c.indent > 0 && (indent >= c.indent || text == ""):
			line = dedent(line, c.indent)
		case c.indent > 2 && indent >= 2 && (strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "* ")):
			line = text // models often nest a list by two spaces under "1. "
		default:
			return line, matched
		}
		matched++
	}
	return line, matched
}

// opening reads a quote's or an item's marker, which would open at the given depth.
func (b *blocks) opening(line string, depth int) (c container, inside string, ok bool) {
	indent, text := indentOf(line)
	if indent >= 4 || text == "" || isRule(text) {
		return c, "", false
	}
	if text[0] == '>' {
		bar := layout.Of(theme.Quiet, b.theme.Mark("▎ ", "> "))
		return container{number: -1, first: bar, rest: bar}, dedent(text[1:], 1), true
	}
	digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	marker := b.theme.Mark([]string{"• ", "◦ "}[depth%2], "- ")
	c.number = -1
	switch {
	case digits == 0 && strings.Contains("-*+", text[:1]):
	case digits > 0 && digits < min(10, len(text)) && strings.Contains(".)", text[digits:digits+1]):
		c.number, _ = strconv.Atoi(text[:digits])
		if depth < len(b.open) && c.number == 1 && b.open[depth].number > 0 {
			c.number = b.open[depth].number + 1
		}
		marker = strconv.Itoa(c.number) + text[digits:digits+1] + " "
	default:
		return c, "", false
	}
	spaces, content := indentOf(text[digits+1:])
	if spaces == 0 && content != "" {
		return c, "", false
	}
	if spaces > 4 || content == "" {
		spaces = 1
	}
	c.indent, inside = indent+digits+1+spaces, dedent(text[digits+1:], spaces)
	c.first = layout.Of(theme.Accent, marker)
	if box := strings.ToLower(inside[:min(4, len(inside))]); box == "[ ] " || box == "[x] " {
		if inside = inside[len(box):]; c.number < 0 {
			c.first = nil
		}
		if box == "[x] " {
			c.first = c.first.Add(theme.Good, b.theme.Mark("✓ ", "Done: "))
		} else {
			c.first = c.first.Add(theme.Quiet, b.theme.Mark("○ ", "To do: "))
		}
	}
	c.rest = layout.Of(theme.Plain, strings.Repeat(" ", c.first.Width()))
	return c, inside, true
}

// closeFrom ends the open block, and the containers from depth on.
func (b *blocks) closeFrom(depth int) {
	cut := b.continued
	b.continued = false
	b.flush()
	b.endCode()
	if depth < len(b.open) && b.markerWaits() {
		b.write(nil)
	}
	b.open, b.continued = b.open[:depth], cut
}

// markerWaits reports whether the innermost container is an item that has no row yet.
func (b *blocks) markerWaits() bool {
	last := len(b.open) - 1
	return last >= 0 && !b.open[last].shown && b.open[last].indent > 0
}

// prefix leaves out the outer containers' marks where they would crowd the text out.
func (b *blocks) prefix() (marks layout.Line) {
	for i := len(b.open) - 1; i >= 0; i-- {
		mark := b.open[i].first
		if b.open[i].shown {
			mark = b.open[i].rest
		}
		if b.width > 0 && mark.Width()+marks.Width() > b.width/2 {
			break
		}
		marks = mark.Join(marks)
	}
	return marks
}

func (b *blocks) room() int { return layout.Room(b.width, b.prefix().Width()) }

func indentOf(line string) (columns int, text string) {
	text = strings.TrimLeft(line, " \t")
	for _, c := range line[:len(line)-len(text)] {
		if columns++; c == '\t' {
			columns = (columns + 3) / 4 * 4
		}
	}
	return columns, text
}

// dedent takes off up to so many columns of indent.
func dedent(line string, columns int) string {
	for ; columns > 0 && line != ""; columns-- {
		switch line[0] {
		case ' ':
			line = line[1:]
		case '\t':
			line = "   " + line[1:]
		default:
			return line
		}
	}
	return line
}
