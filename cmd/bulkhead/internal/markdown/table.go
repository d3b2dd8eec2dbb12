package markdown

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"bulkhead/cmd/bulkhead/internal/layout"
	"bulkhead/cmd/bulkhead/internal/theme"
)

// measuredRows is how many rows settle the columns' widths. Later rows are written as they come.
const measuredRows = 16

const columnGap = 2

type table struct {
	// aligns has the share of each column's padding that goes on its left, in halves.
	aligns []int
	head   []layout.Line
	rows   [][]layout.Line
	// widths is set once the head is written, for the room that there was.
	widths []int
	room   int
}

// alignments reads the row under a table's head, and is nil for any other.
func alignments(text string) (aligns []int) {
	if !strings.Contains(text, "|") || strings.Trim(text, "|:- \t") != "" {
		return nil
	}
	for _, cell := range splitRow(text) {
		dashes, right := strings.CutSuffix(cell, ":")
		dashes, left := strings.CutPrefix(dashes, ":")
		switch {
		case dashes == "" || strings.Trim(dashes, "-") != "":
			return nil
		case left && right:
			aligns = append(aligns, 1)
		case right:
			aligns = append(aligns, 2)
		default:
			aligns = append(aligns, 0)
		}
	}
	return aligns
}

func splitRow(text string) []string {
	const escaped = "\x00" // safe text has none
	text = strings.ReplaceAll(strings.TrimSpace(text), `\|`, escaped)
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(text, "|"), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), escaped, "|")
	}
	return cells
}

func (b *blocks) tableRow(text string) {
	t := &b.table
	cells, last := splitRow(text), len(t.aligns)-1
	if len(cells) > last { // what has no column joins the last one
		cells = append(cells[:last], strings.Join(cells[last:], " | "))
	}
	role := theme.Plain
	if t.head == nil {
		role = theme.Strong
	}
	row := make([]layout.Line, len(t.aligns))
	for i, cell := range cells {
		row[i] = b.inline(cell, role)[0].Untab()
	}
	if t.head == nil {
		t.head = row
	} else if t.rows = append(t.rows, row); t.widths != nil || len(t.rows) >= measuredRows {
		b.writeTable()
	}
}

// writeTable writes the rows that wait: in columns, or as records where those cannot fit or be seen.
func (b *blocks) writeTable() {
	t := &b.table
	first := t.widths == nil
	if first || t.room != b.room() {
		t.room, t.widths = b.room(), t.measure(b.room())
	}
	if len(t.widths) == 0 || b.theme.Accessible {
		b.writeRecords(first)
	} else {
		if first {
			rule := make([]layout.Line, len(t.widths))
			for i, width := range t.widths {
				rule[i] = layout.Of(theme.Quiet, strings.Repeat("─", width))
			}
			t.rows = append([][]layout.Line{t.head, rule}, t.rows...)
		}
		for _, row := range t.rows {
			b.writeColumns(row)
		}
	}
	t.rows = nil
}

// measure narrows the widest columns until all fit. It is empty if they cannot.
func (t *table) measure(room int) []int {
	widths, total := make([]int, len(t.head)), columnGap*(len(t.head)-1)
	for i := range widths {
		widths[i] = max(2, t.head[i].Width())
		for _, row := range t.rows {
			widths[i] = max(widths[i], row[i].Width())
		}
		total += widths[i]
	}
	const narrowest = 10
	for ; room > 0 && total > room; total-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest]--; widths[widest] < narrowest {
			return []int{}
		}
	}
	if spare := room - total; spare > 0 && len(t.rows) >= measuredRows { // longer cells may follow
		for i := range widths {
			widths[i] += min(4, spare/len(widths))
		}
	}
	return widths
}

func (b *blocks) writeColumns(row []layout.Line) {
	wrapped, height := make([][]layout.Line, len(row)), 0
	for i, cell := range row {
		wrapped[i] = cell.Wrap(b.table.widths[i])
		height = max(height, len(wrapped[i]))
	}
	for y := range height {
		var line layout.Line
		owed := 0
		for i, cell := range wrapped {
			spare := b.table.widths[i]
			if y < len(cell) && len(cell[y]) > 0 {
				spare = max(0, spare-cell[y].Width())
				left := spare * b.table.aligns[i] / 2
				line = line.Add(theme.Plain, strings.Repeat(" ", owed+left)).Join(cell[y])
				owed, spare = 0, spare-left
				if b.table.room == 0 || b.table.total()+cell[y].Width() < b.table.room { // joined emoji may line up
					spare += max(0, cell[y].Width()-ansi.StringWidth(cell[y].String()))
				}
			}
			owed += spare + columnGap
		}
		for _, part := range line.Break(b.table.room) {
			b.write(part)
		}
	}
}

func (t *table) total() (cells int) {
	for _, width := range t.widths {
		cells += width + columnGap
	}
	return cells
}

func (b *blocks) writeRecords(first bool) {
	write := func(line layout.Line) {
		for _, row := range line.Wrap(b.room()) {
			b.write(row)
		}
	}
	if first && len(b.table.rows) == 0 {
		for _, name := range b.table.head {
			write(name)
		}
	}
	for n, row := range b.table.rows {
		b.gap = b.gap || n > 0 || !first
		for i, cell := range row {
			if len(cell) > 0 {
				const longestName = 60
				write(b.table.head[i].Clip(longestName).Add(theme.Quiet, ": ").Join(cell))
			}
		}
	}
}
