package browser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"

	"bulkhead/workers/internal/text"
)

const (
	// maxName bounds the text of one line of the tree.
	maxName = 4000
	// maxOptions is how many of a closed list's options are shown.
	maxOptions = 20
	// maxIndent is the depth below which lines are indented no further.
	maxIndent = 16
	// maxFrames is how many of a page's frames are read.
	maxFrames = 20
)

// item is what the model is shown of a node of the accessibility tree.
type item struct {
	role, name string
	// states are such as checked, or the value.
	states []string
	node   cdp.BackendNodeID
	// loose is set for text that may run on into its neighbours'.
	loose    bool
	children []item
}

// outliner leaves out of a tree whatever says nothing.
type outliner struct {
	// frame returns the tree inside an iframe.
	frame  func(cdp.BackendNodeID) []*accessibility.Node
	frames int
	// origin is left out of links.
	origin string
}

// outline returns the items below a document's root, and its title.
func (o *outliner) outline(nodes []*accessibility.Node) (items []item, title string) {
	nodes = slices.DeleteFunc(nodes, func(n *accessibility.Node) bool { return n == nil })
	if len(nodes) == 0 {
		return nil, ""
	}
	unseen := make(map[accessibility.NodeID]*accessibility.Node, len(nodes))
	for _, n := range nodes[1:] {
		unseen[n.NodeID] = n
	}
	return runOn(o.below(nodes[0], unseen)), valueOf(nodes[0].Name)
}

func (o *outliner) below(parent *accessibility.Node, unseen map[accessibility.NodeID]*accessibility.Node) (items []item) {
	for _, id := range parent.ChildIDs {
		if n := unseen[id]; n != nil {
			delete(unseen, id)
			items = append(items, o.items(n, unseen)...)
		}
	}
	return items
}

// items is what stands for one node: itself, its children, or nothing.
func (o *outliner) items(n *accessibility.Node, unseen map[accessibility.NodeID]*accessibility.Node) []item {
	it := item{role: strings.ToLower(valueOf(n.Role)), name: valueOf(n.Name), node: n.BackendDOMNodeID}
	if n.Ignored {
		return o.below(n, unseen)
	}
	switch it.role {
	case "inlinetextbox", "listmarker":
		return nil
	case "statictext", "linebreak":
		return []item{{role: "text", name: it.name, node: it.node, loose: true}}
	case "strong", "emphasis", "code", "mark", "time", "subscript", "superscript", "abbr":
		return o.below(n, unseen)
	case "menulistpopup":
		options := o.below(n, unseen)
		if more := len(options) - maxOptions; more > 0 {
			options = append(options[:maxOptions], item{role: fmt.Sprintf("and %d more options", more)})
		}
		return options
	case "iframe", "iframepresentational":
		if o.frames++; o.frames <= maxFrames {
			it.children, _ = o.outline(o.frame(it.node))
		}
		it.role = "iframe"
		return []item{it}
	}
	it.states = o.statesOf(n)
	// What is in a field is its value.
	if property(n, "editable") != "plaintext" && !slices.Contains([]string{"date", "datetime", "inputtime"}, it.role) {
		it.children = runOn(o.below(n, unseen))
	}
	return it.tidied(property(n, "focusable") == "true")
}

// tidied folds an item's only text into it, and dissolves one that is mere layout.
func (it item) tidied(focusable bool) []item {
	it.name = squeeze(it.name)
	if len(it.children) == 1 && it.children[0].role == "text" && (it.name == "" || it.name == it.children[0].name) {
		it.name, it.children = it.children[0].name, nil
	}
	layout := slices.Contains([]string{"generic", "none", "paragraph", "labeltext", "rowgroup", "legend", "pre"}, it.role) || strings.HasPrefix(it.role, "layouttable")
	switch bare := len(it.states) == 0 && !focusable; {
	case layout && bare && len(it.children) > 0 && (it.name == "" || it.role != "generic"):
		return it.children
	case layout && bare && it.name == "":
		return nil
	case layout && bare && len(it.children) == 0:
		it.role = "text"
	case it.role == "row" && !slices.ContainsFunc(it.children, func(cell item) bool { return len(cell.children)+len(cell.states) > 0 }):
		cells := make([]string, len(it.children))
		for i, cell := range it.children {
			cells[i] = cell.name
		}
		it.name, it.children = strings.Join(cells, " | "), nil
	case it.role == "cell" && len(it.children) > 0:
		it.name = "" // it repeats them
	}
	return []item{it}
}

// runOn joins neighbouring pieces of text, and drops blank ones.
func runOn(items []item) (joined []item) {
	for len(items) > 0 {
		it := items[0]
		if !it.loose {
			joined, items = append(joined, it), items[1:]
			continue
		}
		var run strings.Builder
		for ; len(items) > 0 && items[0].loose; items = items[1:] {
			run.WriteString(items[0].name)
		}
		if it.name, it.loose = squeeze(run.String()), false; it.name != "" {
			joined = append(joined, it)
		}
	}
	return joined
}

func (o *outliner) statesOf(n *accessibility.Node) (states []string) {
	if value := valueOf(n.Value); value != "" && property(n, "editable") != "richtext" {
		states = append(states, "value="+strconv.Quote(text.Shorten(value, maxName)))
	}
	for _, name := range []accessibility.PropertyName{"checked", "pressed", "selected", "expanded", "disabled", "required", "invalid", "modal", "focused"} {
		switch value := property(n, name); {
		case value == "false" && name == "expanded":
			states = append(states, "collapsed")
		case value == "mixed":
			states = append(states, "partly "+string(name))
		case value != "" && value != "false":
			states = append(states, string(name))
		}
	}
	switch role := valueOf(n.Role); {
	case role == "heading":
		states = append(states, "level="+text.Shorten(squeeze(property(n, "level")), 4))
	case role == "link" && property(n, "url") != "":
		address := property(n, "url")
		if path, ok := strings.CutPrefix(address, o.origin+"/"); ok {
			address = "/" + path
		}
		states = append(states, "→ "+text.Shorten(squeeze(address), 120))
	case role == "generic" && property(n, "editable") == "richtext" && property(n, "focusable") == "true":
		states = append(states, "editable")
	}
	return states
}

func property(n *accessibility.Node, name accessibility.PropertyName) string {
	for _, p := range n.Properties {
		if p != nil && p.Name == name {
			return valueOf(p.Value)
		}
	}
	return ""
}

// valueOf is a value as text, whatever its type.
func valueOf(v *accessibility.Value) (s string) {
	if v != nil && json.Unmarshal(v.Value, &s) != nil {
		return string(v.Value)
	}
	return s
}

// render gives each item a line, which starts with its reference. A page's text is quoted, so it cannot pass for a line.
func render(lines []string, items []item, depth int, ref func(cdp.BackendNodeID) int) []string {
	for i, it := range items {
		if it.role == "text" && i+1 < len(items) && items[i+1].role != "text" && items[i+1].name == it.name {
			continue // a label
		}
		var words []string
		if it.node != 0 {
			words = append(words, fmt.Sprintf("[%d]", ref(it.node)))
		}
		if it.role != "text" {
			words = append(words, cmp.Or(text.Shorten(squeeze(it.role), 40), "generic"))
		}
		if it.name != "" {
			words = append(words, strconv.Quote(text.Shorten(it.name, maxName)))
		}
		lines = append(lines, strings.Repeat(" ", min(depth, maxIndent))+strings.Join(append(words, it.states...), " "))
		lines = render(lines, it.children, depth+1, ref)
	}
	return lines
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }
