package notebook

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/text"
)

// Empty is a notebook with no cells, as Jupyter writes it.
const Empty = "{\n \"cells\": [],\n \"metadata\": {},\n \"nbformat\": 4,\n \"nbformat_minor\": 5\n}\n"

const (
	// cellDepth is how deep a cell stands in the file.
	cellDepth = 2
	// idsSince is the minor version from which cells have ids. Before it they may not.
	idsSince = 5
)

// Edited is a notebook after a change.
type Edited struct {
	Body string
	// Before and After show the one cell, for a diff. One is empty for an insertion or a deletion.
	Before, After string
	// Summary is a sentence or two on what was done.
	Summary string
}

// Edit works out a change. The same notebook and arguments always give the same bytes.
func (n *Notebook) Edit(args catalog.NotebookEditArgs) (Edited, error) {
	mode := cmp.Or(strings.ToLower(strings.TrimSpace(args.Mode)), "replace")
	kind, source := strings.ToLower(strings.TrimSpace(args.Type)), text.View(args.Source)
	switch at := args.Cell - 1; {
	case !slices.Contains([]string{"replace", "insert", "delete"}, mode):
		return Edited{}, fmt.Errorf("there is no mode %.40q\nUse replace, insert or delete.", args.Mode)
	case !slices.Contains([]string{"", "code", "markdown", "raw"}, kind):
		return Edited{}, fmt.Errorf("there is no type %.40q\nUse code, markdown or raw.", args.Type)
	case mode == "insert" && at >= 0 && at <= len(n.cells):
		return n.insert(at, cmp.Or(kind, "code"), source)
	case at < 0 || at >= len(n.cells):
		return Edited{}, fmt.Errorf("there is no cell %d: it has %d, counted from 1\nTo add one at the end, insert cell %d.", args.Cell, len(n.cells), len(n.cells)+1)
	case mode == "delete":
		return n.delete(at), nil
	case source == "" && kind == "":
		return Edited{}, errors.New("source is empty\nGive the cell's whole new text, or use the mode delete.")
	default:
		return n.replace(at, cmp.Or(kind, n.cells[at].kind), source), nil
	}
}

func (n *Notebook) splice(at span, with string) string {
	return n.body[:at.from] + with + n.body[at.to:]
}

func (n *Notebook) replace(at int, kind, source string) Edited {
	old := n.cells[at]
	if source == "" || source == text.View(old.source) {
		source = old.source
	} else if strings.Count(old.source, "\r\n")*2 > strings.Count(old.source, "\n") {
		source = strings.ReplaceAll(source, "\n", "\r\n")
	}
	if source == old.source && kind == old.kind {
		return Edited{Body: n.body}
	}
	fields := map[string]string{}
	for _, m := range old.fields {
		fields[m.name] = m.of(n.body)
	}
	fresh := cell{kind: kind, source: source}
	if kind != "code" {
		fresh.fields = old.fields // and so its attachments
	}
	summary := fmt.Sprintf("Replaced cell %d.", at+1)
	if len(old.outputs) > 0 {
		summary += " Its outputs were cleared."
	}
	return Edited{n.splice(old.span, n.encode(fresh, fields)), old.outline(at), fresh.outline(at), summary}
}

func (n *Notebook) insert(at int, kind, source string) (Edited, error) {
	if len(n.cells) == maxCells {
		return Edited{}, fmt.Errorf("it has %d cells, which is the limit", maxCells)
	}
	fresh, fields, l := cell{kind: kind, source: source}, map[string]string{"metadata": "{}"}, layoutOf(n.body)
	if n.minor >= idsSince {
		fields["id"] = quote(n.newID(source))
	}
	encoded, comma := n.encode(fresh, fields), ","+l.line(cellDepth)
	e := Edited{After: fresh.outline(at), Summary: fmt.Sprintf("Inserted cell %d of %d.", at+1, len(n.cells)+1)}
	switch {
	case len(n.cells) == 0:
		e.Body = n.splice(n.list, l.enclose("[]", cellDepth-1, []string{encoded}))
	case at == len(n.cells):
		end := n.cells[at-1].to
		e.Body = n.splice(span{end, end}, comma+encoded)
	default:
		start := n.cells[at].from
		e.Body = n.splice(span{start, start}, encoded+comma)
		e.Summary += " Each later cell's number is one more."
	}
	return e, nil
}

func (n *Notebook) delete(at int) Edited {
	e := Edited{Before: n.cells[at].outline(at), Summary: fmt.Sprintf("Deleted cell %d, leaving %d.", at+1, len(n.cells)-1)}
	switch {
	case len(n.cells) == 1:
		e.Body = n.splice(n.list, "[]")
	case at == len(n.cells)-1:
		e.Body = n.splice(span{n.cells[at-1].to, n.cells[at].to}, "")
	default:
		e.Body = n.splice(span{n.cells[at].from, n.cells[at+1].from}, "")
		e.Summary += " Each later cell's number is one less."
	}
	return e
}

// encode writes a cell that has not been run. fields has the JSON of what else it keeps.
func (n *Notebook) encode(c cell, fields map[string]string) string {
	l := layoutOf(n.body)
	fields["cell_type"], fields["source"] = quote(c.kind), l.enclose("[]", cellDepth+1, quoteLines(c.source))
	if c.kind == "code" {
		fields["execution_count"], fields["outputs"] = "null", "[]"
		delete(fields, "attachments")
	} else {
		delete(fields, "execution_count")
		delete(fields, "outputs")
	}
	var items []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		items = append(items, quote(name)+": "+fields[name])
	}
	return l.enclose("{}", cellDepth, items)
}

// newID is not random, since the preview and the edit must agree.
func (n *Notebook) newID(source string) string {
	for sum := sha256.Sum256([]byte(n.body + source)); ; sum = sha256.Sum256(sum[:]) {
		if id := hex.EncodeToString(sum[:4]); !strings.Contains(n.body, quote(id)) {
			return id
		}
	}
}

// outline shows all of a cell that an edit can change.
func (c cell) outline(at int) string {
	shown := c.heading(at) + ended(text.View(c.source))
	if len(c.outputs) > 0 {
		shown += fmt.Sprintf("[outputs: %d]\n", len(c.outputs))
	}
	if named(c.fields, "attachments").to > 0 {
		shown += "[attachments]\n"
	}
	return shown
}
