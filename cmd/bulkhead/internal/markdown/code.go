package markdown

import (
	"strings"

	"bulkhead/cmd/bulkhead/internal/layout"
	"bulkhead/cmd/bulkhead/internal/markdown/internal/syntax"
	"bulkhead/cmd/bulkhead/internal/theme"
)

// fence is an open block of code. Its rows start at the screen's edge with
// nothing beside them, even in a list, so that a selection copies only the code.
type fence struct {
	marker, info string
	indent       int
	scanner      syntax.Scanner
}

func openFence(text string, indent int) (f fence, ok bool) {
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return f, false
	}
	info := strings.TrimLeft(text, text[:1])
	f = fence{marker: text[:len(text)-len(info)], info: strings.TrimSpace(info), indent: indent}
	return f, text[0] == '~' || !strings.Contains(info, "`")
}

func (b *blocks) startCode(f fence) {
	if b.markerWaits() {
		b.write(nil)
	}
	b.separate()
	b.fence = f
	b.fence.scanner = syntax.For(f.info)
	label := b.theme.Mark("```"+f.info, strings.TrimSpace("Code: "+f.info))
	for _, row := range layout.Of(theme.Quiet, label).Break(b.width) {
		b.writeBare(row)
	}
}

func (b *blocks) fenced(line string) {
	indent, text := indentOf(line)
	if indent < b.fence.indent+4 && strings.HasPrefix(text, b.fence.marker) && strings.Trim(strings.TrimLeft(text, text[:1]), " \t") == "" {
		b.endCode()
		return
	}
	b.code(dedent(line, b.fence.indent))
}

func (b *blocks) code(line string) {
	b.fill(b.fence.scanner.Line(line), layout.Line.Break, b.width, b.writeBare)
}

func (b *blocks) endCode() {
	if b.fence.marker != "" {
		b.writeBare(layout.Of(theme.Quiet, b.theme.Mark("```", "End of code.")))
		b.fence = fence{}
	}
}
