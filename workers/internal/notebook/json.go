package notebook

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// span is a range of bytes in a notebook's text.
type span struct{ from, to int }

func (s span) of(body string) string { return body[s.from:s.to] }

// member is a value in an object, or with no name one in an array.
type member struct {
	name string
	span
}

// members finds the values of the object or array that is at a span of valid JSON.
func members(body string, at span, open json.Delim) (found []member, err error) {
	decoder := json.NewDecoder(strings.NewReader(at.of(body)))
	if first, _ := decoder.Token(); first != open {
		return nil, errors.New(map[json.Delim]string{'{': "it is not a JSON object", '[': "they are not a list"}[open])
	}
	seen := map[string]bool{}
	for decoder.More() {
		var m member
		if open == '{' {
			key, _ := decoder.Token() // a fault comes again from Decode
			// Readers differ on which one counts, so a preview could mislead.
			if m.name, _ = key.(string); seen[m.name] {
				return nil, fmt.Errorf("it has %.40q twice", m.name)
			}
			seen[m.name] = true
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		m.to = at.from + int(decoder.InputOffset())
		m.from = m.to - len(value)
		if found = append(found, m); len(found) > maxCells {
			return nil, fmt.Errorf("there are more than %d", maxCells)
		}
	}
	return found, nil
}

// named is the zero span if there is no such member.
func named(object []member, name string) span {
	for _, m := range object {
		if m.name == name {
			return m.span
		}
	}
	return span{}
}

// layout is how a file sets out its JSON. One that is all on a line has neither part.
type layout struct{ newline, indent string }

func layoutOf(body string) layout {
	_, rest, _ := strings.Cut(body, "{")
	gap, _, _ := strings.Cut(rest, `"`)
	switch end := strings.LastIndexByte(gap, '\n'); {
	case end < 0:
		return layout{}
	case strings.Contains(gap, "\r\n"):
		return layout{"\r\n", gap[end+1:]}
	default:
		return layout{"\n", gap[end+1:]}
	}
}

// line starts a line at a depth.
func (l layout) line(depth int) string { return l.newline + strings.Repeat(l.indent, depth) }

// enclose sets out the items of an array or object that stands at a depth.
func (l layout) enclose(brackets string, depth int, items []string) string {
	if len(items) == 0 {
		return brackets
	}
	return brackets[:1] + l.line(depth+1) + strings.Join(items, ","+l.line(depth+1)) + l.line(depth) + brackets[1:]
}

var shortEscapes = map[rune]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`, '\b': `\b`, '\f': `\f`}

// quote escapes what Python's json does with ensure_ascii off, which is less than Go's.
func quote(text string) string {
	var out strings.Builder
	for _, r := range text {
		if escape, ok := shortEscapes[r]; ok {
			out.WriteString(escape)
		} else if r < ' ' {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}

// quoteLines splits text where Python's splitlines does, as Jupyter stores a source.
func quoteLines(text string) (quoted []string) {
	start := 0
	for i, r := range text {
		if strings.ContainsRune("\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029", r) && !strings.HasPrefix(text[i:], "\r\n") {
			end := i + len(string(r))
			quoted, start = append(quoted, quote(text[start:end])), end
		}
	}
	if start < len(text) {
		quoted = append(quoted, quote(text[start:]))
	}
	return quoted
}
