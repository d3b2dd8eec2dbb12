package markdown

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	extast "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/util"

	"bulkhead/cmd/bulkhead/internal/layout"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
)

var inlineParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithDefaultParsers(false),
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1000)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300), util.Prioritized(parser.NewEmphasisParser(), 500)),
		parser.WithExtensions(extension.NewStrikethroughParser()))
})

// inline styles the text of a block. There is always a line.
func (b *blocks) inline(source string, role theme.Role) []layout.Line {
	w := inliner{theme: b.theme, source: []byte(strings.TrimLeft(source, " \t")), lines: []layout.Line{nil}}
	w.children(inlineParser().Parse(w.source), role)
	return w.lines
}

type inliner struct {
	theme  theme.Theme
	source []byte
	lines  []layout.Line
}

// add makes text safe once more, since an entity may have stood for anything.
func (w *inliner) add(role theme.Role, text string) {
	last := &w.lines[len(w.lines)-1]
	*last = append(*last, layout.Span{Role: role, Text: strings.ReplaceAll(show.Prose(text), "\n", `\n`)})
}

func (w *inliner) children(parent ast.Node, role theme.Role) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			w.add(role, n.Value.Value(w.source))
			if n.SoftLineBreak() || n.HardLineBreak() {
				w.lines = append(w.lines, nil)
			}
		case *ast.CodeSpan:
			w.marked(theme.Code, "`", func() { w.add(role|theme.Code, strings.ReplaceAll(n.Value.Value(w.source), "\n", " ")) })
		case *ast.Emphasis:
			w.marked(theme.Italic, w.theme.Mark("*", ""), func() { w.children(n, role|theme.Italic) })
		case *ast.Strong:
			w.marked(theme.Strong, w.theme.Mark("**", ""), func() { w.children(n, role|theme.Strong) })
		case *extast.Strikethrough: // not every terminal strikes text out
			w.add(theme.Quiet, "~~")
			w.children(n, role|theme.Struck)
			w.add(theme.Quiet, "~~")
		case *ast.Link:
			w.link(n, n.Destination.Value(w.source), role)
		case *ast.Image:
			w.add(theme.Quiet, "image: ")
			w.link(n, n.Destination.Value(w.source), role)
		case *ast.AutoLink:
			w.add(role|theme.Underlined, show.Line(n.Label.Value(w.source)))
		default:
			w.children(n, role)
		}
	}
}

// marked keeps the Markdown marks where the theme has no look for the role.
func (w *inliner) marked(role theme.Role, mark string, inside func()) {
	if w.theme.Shows(role) {
		inside()
		return
	}
	w.add(theme.Plain, mark)
	inside()
	w.add(theme.Plain, mark)
}

// link always shows where it leads.
func (w *inliner) link(label ast.Node, target string, role theme.Role) {
	row, start := len(w.lines)-1, len(w.lines[len(w.lines)-1])
	w.children(label, role|theme.Accent)
	if target = show.Line(target); target != "" && w.lines[row][start:].String() != target {
		w.add(role, " (")
		w.add(role|theme.Underlined, target)
		w.add(role, ")")
	}
}

// balanced guesses that no code span, emphasis or link is left open in the text.
func balanced(text string) bool {
	return strings.Count(text, "`")%2 == 0 && strings.Count(text, "**")%2 == 0 && strings.Count(text, "*")%2 == 0 &&
		strings.Count(text, "~~")%2 == 0 && strings.Count(text, "[") <= strings.Count(text, "]") &&
		strings.Count(" "+text, " _") <= strings.Count(text, "_")/2
}
