package notebook

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bulkhead/workers/internal/text"
)

// The bytes of a cell's outputs that are shown among other cells, and by itself.
const (
	outputRoom     = 2000
	loneOutputRoom = 30_000
)

// Show sets out at most limit cells from the one numbered offset, in about room bytes. Zero is the default of both.
func (n *Notebook) Show(offset, limit, room int) (string, error) {
	first := max(offset, 1) - 1
	if first >= max(len(n.cells), 1) {
		return "", fmt.Errorf("there is no cell %d: it has %d", offset, len(n.cells))
	}
	var out strings.Builder
	fmt.Fprintf(&out, "[cells: %d", len(n.cells))
	if n.language != "" {
		fmt.Fprintf(&out, "; language: %.40q", n.language)
	}
	out.WriteString("]\n")
	forOutputs := outputRoom
	if limit == 1 {
		forOutputs = loneOutputRoom
	}
	for at := first; at < len(n.cells); at++ {
		shown := n.cells[at].show(at, forOutputs)
		if at > first && (at-first == limit || out.Len()+len(shown) > room) {
			fmt.Fprintf(&out, "[There are more cells. Continue with offset %d.]\n", at+1)
			break
		} else if len(shown) > room {
			shown = ended(text.Clip(shown, room)) + "[The rest of this cell is left out. Use read or grep for it.]\n"
		}
		out.WriteString(shown)
	}
	return out.String(), nil
}

func (c cell) heading(at int) string {
	kind := strings.Trim(fmt.Sprintf("%.20q", c.kind), `"`)
	if c.count > 0 {
		return fmt.Sprintf("[cell %d: %s, run %d]\n", at+1, kind, c.count)
	}
	return fmt.Sprintf("[cell %d: %s]\n", at+1, kind)
}

func (c cell) show(at, room int) string {
	var outputs strings.Builder
	for _, raw := range c.outputs {
		outputs.WriteString(summarise(raw))
	}
	return c.heading(at) + ended(text.View(c.source)) + bothEnds(outputs.String(), room)
}

// summarise gives an output's text, and only the types of its pictures and markup.
func summarise(raw json.RawMessage) string {
	var o struct {
		Type      string `json:"output_type"`
		Name      string
		Text      lines
		Error     string `json:"ename"`
		Value     string `json:"evalue"`
		Traceback []string
		Data      map[string]json.RawMessage
	}
	if json.Unmarshal(raw, &o) != nil {
		return "[an output that cannot be read]\n"
	}
	switch o.Type {
	case "stream":
		return fmt.Sprintf("[%.20s]\n%s", o.Name, plain(string(o.Text)))
	case "error":
		return "[error] " + plain(o.Error+": "+o.Value) + plain(strings.Join(o.Traceback, "\n"))
	}
	var shown lines
	for _, kind := range []string{"text/markdown", "text/plain"} {
		if json.Unmarshal(o.Data[kind], &shown) == nil {
			delete(o.Data, kind)
			break
		}
	}
	delete(o.Data, "text/plain")
	if len(o.Data) > 0 {
		return fmt.Sprintf("[output; not shown: %.200s]\n%s", strings.Join(slices.Sorted(maps.Keys(o.Data)), ", "), plain(string(shown)))
	}
	return "[output]\n" + plain(string(shown))
}

// redrawn matches colours, and what a progress bar has drawn over.
var redrawn = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|(?m:^.*\r)`) })

func plain(output string) string {
	output = strings.TrimRight(text.View(output), "\r")
	if strings.ContainsAny(output, "\x1b\r") {
		output = redrawn().ReplaceAllString(output, "")
	}
	return ended(output)
}

// bothEnds keeps the end too, where an error or a final score is.
func bothEnds(shown string, room int) string {
	if len(shown) <= room {
		return shown
	}
	head, tail := text.Clip(shown, room/2), shown[len(text.Clip(shown, len(shown)-room/2)):]
	return fmt.Sprintf("%s[%d bytes of output left out]\n%s", ended(head), len(shown)-len(head)-len(tail), tail)
}

func ended(s string) string {
	if s == "" || strings.HasSuffix(s, "\n") {
		return s
	}
	return s + "\n"
}
