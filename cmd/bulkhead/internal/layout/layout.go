// Package layout fits styled text into rows of terminal cells. It trusts that
// the text was made safe: tabs are the only control characters in it.
package layout

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"bulkhead/cmd/bulkhead/internal/theme"
)

// Span is text in one role.
type Span struct {
	Role theme.Role
	Text string
}

// Line is text with no line end.
type Line []Span

// Of is a line of one span.
func Of(role theme.Role, text string) Line { return Line{{role, text}} }

// Add returns a longer line, and leaves l as it is.
func (l Line) Add(role theme.Role, text string) Line { return l.Join(Of(role, text)) }

// Join is Add for a whole line.
func (l Line) Join(more Line) Line { return append(l[:len(l):len(l)], more...) }

// String is the text alone.
func (l Line) String() string { return l.Paint(theme.Theme{}) }

// Paint is the text in the theme's colours.
func (l Line) Paint(t theme.Theme) string {
	var out strings.Builder
	for _, span := range l {
		out.WriteString(t.Paint(span.Role, span.Text))
	}
	return out.String()
}

// Width is the most cells that a terminal gives the line.
func (l Line) Width() (width int) {
	for _, span := range l {
		for text := span.Text; text != ""; {
			size, cells := next(text)
			width, text = width+cells, text[size:]
		}
	}
	return width
}

// next measures the first character. Some terminals draw a joined emoji as one
// and others part by part, so it gives the greater width: no row ever spills.
func next(text string) (size, width int) {
	if text[0] < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf) {
		return 1, 1
	}
	const longest = 40 // bytes; a longer pile of marks is taken in parts
	end := min(len(text), longest)
	for end < len(text) && end > longest-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	cluster, whole := ansi.FirstGraphemeCluster(text[:end], ansi.GraphemeWidth)
	if _, first := utf8.DecodeRuneInString(cluster); first == len(cluster) && cluster != emojiStyle {
		return first, whole
	}
	if strings.HasPrefix(cluster, emojiStyle) {
		width = 1 // it may widen the end of the span before
	}
	for _, r := range cluster {
		width += ansi.StringWidth(string(r))
	}
	return len(cluster), max(width, whole)
}

const emojiStyle = "\ufe0f"

// Untab turns tabs into spaces, with a stop every four cells.
func (l Line) Untab() Line {
	const stop = 4
	out, column := make(Line, 0, len(l)), 0
	for _, span := range l {
		var text strings.Builder
		for part := range strings.SplitAfterSeq(span.Text, "\t") {
			part, tab := strings.CutSuffix(part, "\t")
			text.WriteString(part)
			if column += Of(0, part).Width(); tab {
				text.WriteString("    "[column%stop:])
				column = 0
			}
		}
		out = append(out, Span{span.Role, text.String()})
	}
	return out
}
