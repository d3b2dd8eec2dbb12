package web

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// maxSpan bounds the columns and rows that one cell may fill.
	maxSpan = 20
	// cellCost is what each filled one counts for, of maxAdded.
	cellCost = 32
)

// table writes a table of data, and reports false for one that only lays a page out.
func (w *writer) table(n *html.Node) bool {
	rows := outermost(n, is(atom.Tr))
	if len(rows) < 2 || first(n, is(atom.Table, atom.Pre, atom.H1, atom.H2)) != nil || attribute(n, "role") == "presentation" {
		return false
	}
	if caption := first(n, is(atom.Caption)); caption != nil {
		w.block(w.inner(caption))
	}
	var grid [][]string
	width := 0
	// below counts, by column, the rows that a cell from above still fills.
	below := map[int]int{}
	for _, row := range rows {
		var cells []string
		for cell := range elements(row) {
			for ; below[len(cells)] > 0 && *w.added < maxAdded; cells = append(cells, "") {
				below[len(cells)]--
				*w.added += cellCost
			}
			text := strings.ReplaceAll(oneLine(w.inner(cell)), "|", `\|`)
			for i := 0; i == 0 || i < span(cell, "colspan") && *w.added < maxAdded; i++ {
				*w.added += min(i, 1) * cellCost
				below[len(cells)] = span(cell, "rowspan") - 1
				cells, text = append(cells, text), ""
			}
		}
		for column := len(cells); column < min(width, len(cells)+maxSpan); column++ {
			below[column] = max(0, below[column]-1)
		}
		grid, width = append(grid, cells), max(width, len(cells))
	}
	var out strings.Builder
	for i, cells := range grid {
		out.WriteString("| " + strings.Join(cells, " | ") + " |")
		if i == 0 {
			out.WriteString(strings.Repeat(" |", max(0, width-max(1, len(cells)))) + "\n|" + strings.Repeat("---|", width))
		}
		out.WriteString("\n")
	}
	w.block(strings.TrimSuffix(out.String(), "\n"))
	return true
}

func span(cell *html.Node, name string) int {
	n, _ := strconv.Atoi(attribute(cell, name)) // most cells have none
	return max(1, min(n, maxSpan))
}

// fenced is a pre element as a code block.
func fenced(pre *html.Node) string {
	code := strings.Trim(verbatim(pre), "\n")
	if strings.TrimSpace(code) == "" {
		return ""
	}
	fence := backticks(code, 3)
	return fence + language(pre) + "\n" + code + "\n" + fence
}

// language finds the class by which the usual highlighters name one.
func language(pre *html.Node) string {
	for _, n := range []*html.Node{pre.FirstChild, pre, pre.Parent, pre.Parent.Parent} {
		if n == nil {
			continue
		}
		for class := range strings.FieldsSeq(attribute(n, "class")) {
			for _, prefix := range []string{"language-", "lang-", "highlight-source-", "highlight-"} {
				if name, ok := strings.CutPrefix(class, prefix); ok && len(name) < 30 {
					return name
				}
			}
		}
	}
	return ""
}

func codeSpan(code string) string {
	if code == "" {
		return ""
	}
	mark := backticks(code, 1)
	if len(mark) > 1 {
		code = " " + code + " "
	}
	return mark + code + mark
}

// backticks is a run of them that is longer than any in code.
func backticks(code string, least int) string {
	run := 0
	for _, c := range []byte(code) {
		if run++; c != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// verbatim is a node's text with its spaces, and a line for each that a highlighter made of an element.
func verbatim(root *html.Node) string {
	var out strings.Builder
	for n := range root.Descendants() {
		switch {
		case n.Type == html.TextNode:
			out.WriteString(n.Data)
		case n.DataAtom == atom.Br, n.DataAtom == atom.Div && out.Len() > 0 && !strings.HasSuffix(out.String(), "\n"):
			out.WriteByte('\n')
		}
	}
	return out.String()
}
