package markdown

import (
	"cmp"
	"strings"

	"bulkhead/cmd/bulkhead/internal/layout"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
)

// blocks is all that is known of an answer between two lines.
type blocks struct {
	theme theme.Theme
	width int

	open []container
	// At most one of these three is in use.
	paragraph []string
	table     table
	fence     fence

	// continued says that the last line was cut, and carry is its unfinished row.
	continued bool
	carry     layout.Line
	// gap asks for an empty row before the next one, if any was written.
	gap, written bool
	out          []string
}

// take adds a line, or with cut set a part of one.
func (b *blocks) take(line string, cut bool) {
	line = show.Prose(line)
	rest := b.continued
	b.continued = cut
	switch {
	case !rest:
		b.begin(line)
	case b.fence.marker != "":
		b.code(line)
	default:
		b.flush()
		b.paragraph = []string{line}
	}
	if cut {
		b.flush()
	}
}

func (b *blocks) begin(line string) {
	if !b.written {
		line = strings.TrimPrefix(line, "\ufeff")
	}
	line, matched := b.match(line)
	if b.fence.marker != "" && matched == len(b.open) {
		b.fenced(line)
		return
	}
	if matched == len(b.open) && b.underline(line) {
		return
	}
	for len(b.open) < maxDepth || matched < len(b.open) {
		next, inside, ok := b.opening(line, matched)
		if !ok {
			break
		}
		b.closeFrom(matched)
		b.open, line, matched = append(b.open, next), inside, matched+1
	}
	indent, text := indentOf(line)
	level, title := heading(text)
	opened, isFence := openFence(text, indent)
	special := text == "" || indent < 4 && (level > 0 || isFence || isRule(text))
	if special || matched < len(b.open) && len(b.paragraph) == 0 {
		b.closeFrom(matched)
	}
	switch {
	case text == "":
		b.gap = b.gap || !b.markerWaits()
	case special && level > 0:
		b.heading(level, title)
	case special && isFence:
		b.startCode(opened)
	case special:
		b.write(layout.Of(theme.Quiet, b.theme.Mark(strings.Repeat("─", min(40, cmp.Or(b.room(), 40))), "Separator.")))
	case b.table.aligns != nil && strings.Contains(text, "|"):
		b.tableRow(text)
	case indent >= 4 && len(b.paragraph) == 0:
		b.flush()
		b.fill(layout.Of(theme.Code, line), layout.Line.Break, b.room(), b.write)
	default:
		// The last line is held, since the next may make it a heading or a table's head.
		const mostHeld = 6
		if len(b.paragraph) >= mostHeld || balanced(strings.Join(b.paragraph, "\n")) {
			cut := b.continued
			b.continued = false
			b.flush()
			b.continued = cut
		}
		b.paragraph = append(b.paragraph, text)
	}
}

// underline handles a line that makes the one before it a heading or the head of a table.
func (b *blocks) underline(line string) bool {
	indent, text := indentOf(line)
	last := len(b.paragraph) - 1
	if last < 0 || indent >= 4 || text == "" || b.continued {
		return false
	}
	above, aligns := b.paragraph[last], alignments(text)
	text = strings.TrimRight(text, " \t")
	isHeading := len(text) > 1 && (strings.Trim(text, "=") == "" || strings.Trim(text, "-") == "")
	if !isHeading && (aligns == nil || len(aligns) != len(splitRow(above))) {
		return false
	}
	b.paragraph = b.paragraph[:last:last]
	b.flush()
	if isHeading {
		b.heading(1+strings.Count(text[:1], "-"), above)
	} else {
		b.table.aligns = aligns
		b.tableRow(above)
	}
	return true
}

func (b *blocks) heading(level int, title string) {
	role := theme.Strong
	if level <= 2 {
		role |= theme.Accent
	}
	lead := layout.Of(role, b.theme.Mark(strings.Repeat("#", level)+" ", "Heading: "))
	if !b.theme.Accessible && b.theme.Shows(role) {
		lead = nil
	}
	b.gap = true
	b.fill(lead.Join(b.inline(title, role)[0]), layout.Line.Wrap, b.room(), b.write)
}

// flush writes the open paragraph or table.
func (b *blocks) flush() {
	if len(b.paragraph) > 0 {
		source := strings.Join(b.paragraph, "\n")
		lines, cut := b.inline(source, theme.Plain), b.continued
		for i, line := range lines {
			if b.continued = cut && i == len(lines)-1; b.continued && strings.HasSuffix(source, " ") {
				line = line.Add(theme.Plain, " ")
			}
			b.fill(line, layout.Line.Wrap, b.room(), b.write)
		}
		b.paragraph = nil
	}
	if b.table.aligns != nil {
		b.writeTable()
		b.table = table{}
	}
}

// fill writes a line's rows. Of a line that was cut it keeps the last row, for the next part to go on from.
func (b *blocks) fill(line layout.Line, fit func(layout.Line, int) []layout.Line, width int, write func(layout.Line)) {
	line, b.carry = b.carry.Join(line), nil
	rows := fit(line, width)
	if last := rows[len(rows)-1]; b.continued && len(last.String()) < maxLine {
		if rows, b.carry = rows[:len(rows)-1], last; strings.HasSuffix(line.String(), " ") && !strings.HasSuffix(last.String(), " ") {
			b.carry = last.Add(theme.Plain, " ")
		}
	}
	for _, row := range rows {
		write(row)
	}
}

// write adds a row behind the marks of its quotes and lists.
func (b *blocks) write(row layout.Line) {
	b.separate()
	b.writeBare(b.prefix().Join(row))
	for i := range b.open {
		b.open[i].shown = true
	}
}

func (b *blocks) writeBare(row layout.Line) {
	b.out, b.written = append(b.out, row.Clip(b.width).Paint(b.theme)), true
}

func (b *blocks) separate() {
	if b.gap && b.written {
		var bars layout.Line
		for _, c := range b.open {
			if c.shown {
				bars = bars.Join(c.rest)
			}
		}
		b.writeBare(layout.Of(theme.Quiet, strings.TrimRight(bars.String(), " ")))
	}
	b.gap = false
}

func (b *blocks) drain() (out []string) {
	out, b.out = b.out, nil
	return out
}

func heading(text string) (level int, title string) {
	title = strings.TrimLeft(text, "#")
	if level = len(text) - len(title); level > 6 || title != "" && title[0] != ' ' && title[0] != '\t' {
		return 0, ""
	}
	if bare := strings.TrimRight(strings.TrimRight(title, " \t"), "#"); strings.HasSuffix(bare, " ") {
		title = bare
	}
	return level, strings.TrimSpace(title)
}

func isRule(text string) bool {
	return text != "" && strings.Contains("-*_", text[:1]) && strings.Trim(text, text[:1]+" \t") == "" && strings.Count(text, text[:1]) >= 3
}
