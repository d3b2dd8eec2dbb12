package web

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// maxNesting bounds how deep lists, quotes and tables are drawn, since each level copies those inside it.
	maxNesting = 8
	// maxAdded bounds what a page's Markdown has that its source does not: whole addresses, and cells that a span fills.
	maxAdded = 4 << 20
)

// markdown returns a page's main content. It is for a model to read, so text is not escaped.
func markdown(source string, address *url.URL) (string, error) {
	document, err := parse(source)
	if err != nil {
		return "", err
	}
	if base := first(document, is(atom.Base)); base != nil {
		if named, err := address.Parse(attribute(base, "href")); err == nil {
			address = named
		}
	}
	var title string
	if n := first(document, is(atom.Title)); n != nil {
		title = oneLine(verbatim(n))
	}
	root := content(document)
	text := (&writer{base: address, added: new(0)}).inner(root)
	if title != "" && text != "" && first(root, is(atom.H1)) == nil {
		text = "# " + title + "\n\n" + text
	}
	return text, nil
}

// writer puts spaces and line breaks between pieces of text only, never at an end.
type writer struct {
	base    *url.URL
	added   *int
	nesting int
	out     strings.Builder
	// gap is what is due before the next text, and lead what came before the first.
	gap, lead string
}

// separate asks for a space, a line break or an empty line. The widest wins.
func (w *writer) separate(gap string) {
	if len(gap) > len(w.gap) || gap == "\n" && w.gap == " " {
		w.gap = gap
	}
}

func (w *writer) write(text string) {
	if text == "" {
		return
	}
	if w.out.Len() == 0 {
		w.lead = w.gap
	} else {
		w.out.WriteString(w.gap)
	}
	w.gap = ""
	w.out.WriteString(text)
}

func (w *writer) block(text string) {
	w.separate("\n\n")
	w.write(text)
	w.separate("\n\n")
}

// apart renders n's children on their own.
func (w *writer) apart(n *html.Node) *writer {
	sub := &writer{base: w.base, added: w.added, nesting: w.nesting + 1}
	sub.children(n)
	return sub
}

func (w *writer) inner(n *html.Node) string { return w.apart(n).out.String() }

func (w *writer) children(n *html.Node) {
	for child := range n.ChildNodes() {
		switch child.Type {
		case html.TextNode:
			w.text(child.Data)
		case html.ElementNode:
			w.element(child)
		}
	}
}

func (w *writer) text(text string) {
	if strings.TrimLeft(text, " \t\r\n\u00a0") != text {
		w.separate(" ")
	}
	w.write(oneLine(text))
	if strings.TrimRight(text, " \t\r\n\u00a0") != text {
		w.separate(" ")
	}
}

func (w *writer) element(n *html.Node) {
	if w.nesting <= maxNesting && w.marked(n) {
		return
	}
	gap := ""
	switch n.DataAtom {
	case atom.Pre:
		w.block(fenced(n))
		return
	case atom.Td, atom.Th:
		gap = " "
	case atom.Br, atom.Li, atom.Tr, atom.Dt, atom.Dd, atom.Div:
		gap = "\n"
	case atom.P, atom.Section, atom.Article, atom.Header, atom.Footer, atom.Aside, atom.Figure, atom.Figcaption, atom.Details, atom.Summary,
		atom.Dl, atom.Form, atom.Fieldset, atom.Address, atom.Table, atom.Caption, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		gap = "\n\n"
	}
	w.separate(gap)
	w.children(n)
	w.separate(gap)
}

// marked writes an element for which Markdown has a mark, and reports whether it was one.
func (w *writer) marked(n *html.Node) bool {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		if text := oneLine(w.inner(n)); text != "" {
			w.block(strings.Repeat("#", int(n.Data[1]-'0')) + " " + text)
		}
	case atom.Strong, atom.B:
		w.span(n, "**", "**")
	case atom.Em, atom.I:
		w.span(n, "*", "*")
	case atom.Del, atom.S:
		w.span(n, "~~", "~~")
	case atom.Sup:
		w.span(n, "^", "")
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		if first(n, is(atom.Pre)) != nil {
			return false
		}
		w.write(codeSpan(oneLine(verbatim(n))))
	case atom.A:
		return w.link(n)
	case atom.Img:
		if alt := oneLine(attribute(n, "alt")); alt != "" {
			w.write("![" + alt + "](" + w.resolve(attribute(n, "src")) + ")")
		}
	case atom.Input:
		if attribute(n, "type") == "checkbox" && has(n, "disabled") {
			w.write(map[bool]string{true: "[x]", false: "[ ]"}[has(n, "checked")])
		}
	case atom.Hr:
		w.block("---")
	case atom.Blockquote:
		w.block(indent(w.inner(n), "> ", "> "))
	case atom.Ul, atom.Ol, atom.Menu:
		w.list(n)
	case atom.Table:
		return w.table(n)
	default:
		return false
	}
	return true
}

// span puts marks around n's text, inside any space at its ends.
func (w *writer) span(n *html.Node, before, after string) {
	sub := w.apart(n)
	text := sub.out.String()
	if text != "" && !strings.Contains(text, "\n") {
		text = before + text + after
	} else if text != "" && before == "[" { // a card: its lines stay, and the address follows
		text += "\n[link" + after
	}
	w.separate(sub.lead)
	w.write(text)
	w.separate(sub.gap)
}

func (w *writer) link(n *html.Node) bool {
	href := strings.TrimSpace(attribute(n, "href"))
	if strings.HasPrefix(href, "#") {
		// A heading's link to itself is only a sign.
		return strings.Trim(verbatim(n), " \n#¶§🔗\u200b") == "" && first(n, is(atom.Img)) == nil
	}
	target := w.resolve(href)
	if target != "" {
		w.span(n, "[", "]("+target+")")
	}
	return target != ""
}

// resolve returns an address that the model could use, or "".
func (w *writer) resolve(reference string) string {
	if reference = strings.TrimSpace(reference); reference == "" || *w.added > maxAdded {
		return ""
	}
	target, err := w.base.Parse(reference)
	if err != nil || checkAddress(target) != nil && target.Scheme != "mailto" {
		return ""
	}
	target.User = nil
	text := target.String()
	*w.added += len(text)
	return strings.ReplaceAll(text, " ", "%20")
}

func (w *writer) list(n *html.Node) {
	gap := "\n\n"
	if n.Parent.DataAtom == atom.Li {
		gap = "\n"
	}
	number, err := strconv.Atoi(attribute(n, "start"))
	if err != nil {
		number = 1
	}
	w.separate(gap)
	for item := range n.ChildNodes() {
		if item.Type == html.TextNode {
			w.text(item.Data)
		} else if item.DataAtom != atom.Li && item.Type == html.ElementNode {
			w.element(item)
		} else if text := w.inner(item); text != "" {
			marker := "- "
			if n.DataAtom == atom.Ol {
				marker = fmt.Sprintf("%d. ", number)
			}
			number++
			w.separate("\n")
			w.write(indent(text, marker, strings.Repeat(" ", len(marker))))
			w.separate("\n")
		}
	}
	w.separate(gap)
}

func indent(text, firstLine, others string) string {
	var out strings.Builder
	prefix := firstLine
	for line := range strings.Lines(text) {
		if line == "\n" {
			prefix = strings.TrimRight(prefix, " ")
		}
		out.WriteString(prefix + line)
		prefix = others
	}
	return out.String()
}
