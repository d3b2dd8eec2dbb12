package web

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// content takes a page's furniture away, and returns the element that holds what it has to say.
func content(document *html.Node) *html.Node {
	prune(document, unseen)
	root := document
	// A page may have an empty main that a script fills, or an article that is only a teaser.
	if main := only(root, func(n *html.Node) bool { return n.DataAtom == atom.Main || attribute(n, "role") == "main" }); main != nil && weight(main)*10 > weight(root) {
		root = main
	}
	if article := only(root, is(atom.Article)); article != nil && weight(article)*4 > weight(root)*3 {
		root = article
	}
	// What holds most of the page is its content, whatever it is called.
	half := weight(root) / 2
	var named []*html.Node
	for _, n := range outermost(root, furniture) {
		if n.DataAtom == atom.Nav && half > 0 && weight(n) < 2*half || weight(n) <= half {
			named = append(named, n)
		}
	}
	for _, n := range named {
		n.Parent.RemoveChild(n)
	}
	return root
}

// unseen is what a reader of the page does not see as text.
func unseen(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Script, atom.Style, atom.Template, atom.Svg, atom.Canvas, atom.Iframe, atom.Object, atom.Select, atom.Datalist, atom.Noembed, atom.Noframes:
		return true
	}
	style := strings.ToLower(strings.ReplaceAll(attribute(n, "style"), " ", ""))
	// The other tabs of an example are a click away, and so is a page that a script uncovers.
	return attribute(n, "role") != "tabpanel" && n.DataAtom != atom.Body && n.DataAtom != atom.Html && (has(n, "hidden") && attribute(n, "hidden") != "until-found" ||
		attribute(n, "aria-hidden") == "true" || strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden"))
}

// furniture is what a site puts around each of its pages.
func furniture(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Nav, atom.Dialog:
		return true
	case atom.Button:
		return n.Parent.DataAtom != atom.H2 && n.Parent.DataAtom != atom.H3 // there it is the heading of a fold
	case atom.Header, atom.Footer, atom.Aside:
		for above := range n.Ancestors() {
			if above.DataAtom == atom.Article || above.DataAtom == atom.Section || above.DataAtom == atom.Main || attribute(above, "role") == "main" {
				return false
			}
		}
		return first(n, is(atom.H1)) == nil
	}
	if slices.Contains([]string{"navigation", "banner", "contentinfo", "search", "dialog"}, attribute(n, "role")) {
		return true
	}
	names := attribute(n, "class")
	if n.DataAtom == atom.Div { // elsewhere an id is made from a heading's words
		names += " " + attribute(n, "id")
	}
	return slices.ContainsFunc(strings.Fields(strings.ToLower(names)), func(name string) bool {
		return slices.Contains([]string{"nav", "navbar", "sidebar", "footer", "breadcrumb", "breadcrumbs", "cookie-banner", "cookie-consent",
			"advert", "advertisement", "ads", "skip-link", "headerlink", "linenos", "lineno", "mw-editsection"}, name)
	})
}

func prune(root *html.Node, unwanted func(*html.Node) bool) {
	for _, n := range outermost(root, unwanted) {
		n.Parent.RemoveChild(n)
	}
}

// outermost lists the elements under root that match, and looks no further into those.
func outermost(root *html.Node, match func(*html.Node) bool) (found []*html.Node) {
	var walk func(*html.Node)
	walk = func(n *html.Node) {
		for child := range elements(n) {
			if match(child) {
				found = append(found, child)
			} else {
				walk(child)
			}
		}
	}
	walk(root)
	return found
}

func only(root *html.Node, match func(*html.Node) bool) *html.Node {
	if found := outermost(root, match); len(found) == 1 {
		return found[0]
	}
	return nil
}

func first(root *html.Node, match func(*html.Node) bool) *html.Node {
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && match(n) {
			return n
		}
	}
	return nil
}

func is(kinds ...atom.Atom) func(*html.Node) bool {
	return func(n *html.Node) bool { return n.Namespace == "" && slices.Contains(kinds, n.DataAtom) }
}

func elements(parent *html.Node) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		for n := range parent.ChildNodes() {
			if n.Type == html.ElementNode && !yield(n) {
				return
			}
		}
	}
}

// weight is how much text a node holds.
func weight(root *html.Node) (bytes int) {
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			bytes += len(strings.TrimSpace(n.Data))
		}
	}
	return bytes
}

func has(n *html.Node, name string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
