package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bulkhead/workers/sdk/plain"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Name returns a setting's own spelling, which has lower case and underscores.
func Name(typed string) (string, error) {
	name := strings.ReplaceAll(strings.ToLower(typed), "-", "_")
	switch {
	case keys[name] != nil:
		return name, nil
	case isKey(name):
		return "", fmt.Errorf("unknown setting %.64q\n%s", typed, keysStayOut)
	}
	return "", fmt.Errorf("unknown setting %.64q\nThe nearest is %s.", typed, nearest(name))
}

// Literal checks words from a command line as a setting's value, and spells it in TOML.
// One word may be TOML already, and several make a list.
func Literal(name, home string, words ...string) (string, error) {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	forms := []string{"[" + strings.Join(quoted, ", ") + "]"}
	if len(words) == 1 {
		forms = []string{quoted[0], forms[0]}
		if word := strings.TrimSpace(words[0]); valueOf(word) != nil && !strings.ContainsAny(word, "\r\n") {
			if forms = slices.Insert(forms, 0, word); strings.ContainsAny(word[:1], `[{"'`) {
				forms = forms[:1]
			}
		}
	}
	var fault error
	for _, form := range forms {
		if _, fault = keys[name](valueOf(form), place{home: home}); fault == nil {
			return form, nil
		} else if !errors.Is(fault, errNotText) && !errors.Is(fault, errNotList) {
			break // it is of the right type
		}
	}
	return "", fmt.Errorf("bad %s: %w", name, fault)
}

// valueOf is nil unless text is one TOML value, with nothing after it.
func valueOf(text string) any {
	var document map[string][]any
	if toml.Unmarshal([]byte("v = ["+text+"]"), &document) != nil || len(document) != 1 || len(document["v"]) != 1 ||
		toml.Unmarshal([]byte("v = "+text), new(map[string]any)) != nil {
		return nil
	}
	return document["v"][0]
}

func quote(text string) string {
	var out strings.Builder
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			out.WriteString(`\` + string(c))
		case c < ' ' || c == 0x7f:
			fmt.Fprintf(&out, `\u%04X`, c)
		default:
			out.WriteRune(c)
		}
	}
	return `"` + out.String() + `"`
}

// Edit gives a setting the value literal, or takes it out if that is empty. All else in the
// file stays as it was saved. Other settings may be faulty, but the file must be TOML.
func Edit(file string, content []byte, name, literal string) ([]byte, error) {
	mark, codec := encodingOf(content)
	text, err := codec.NewDecoder().Bytes(content[len(mark):])
	if text = []byte(plain.OneCR(string(text))); err == nil {
		_, err = parseDocument(file, text)
	}
	if err != nil {
		return nil, err
	}
	found, _ := locate(text, name)
	kept := slices.IndexFunc(found, func(s span) bool { return s.value > 0 })
	for i, s := range slices.Backward(found) {
		if i == kept && literal != "" {
			text = slices.Concat(text[:s.value], []byte(literal), text[s.end:])
		} else {
			text = remove(text, s)
		}
	}
	if kept < 0 && literal != "" {
		text = insert(text, name+" = "+literal)
	}
	if _, err := parseDocument(file, text); err != nil {
		return nil, err
	}
	text, err = codec.NewEncoder().Bytes(text)
	return slices.Concat(mark, text), err
}

func encodingOf(content []byte) (mark []byte, codec encoding.Encoding) {
	switch {
	case bytes.HasPrefix(content, []byte("\xff\xfe")):
		return content[:2], unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(content, []byte("\xfe\xff")):
		return content[:2], unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(content, []byte("\ufeff")):
		return content[:3], encoding.Nop
	}
	return nil, encoding.Nop
}

// span is an expression without its comment. Only a plain `name = value` has the value's offset.
type span struct{ start, value, end int }

// locate finds the expressions that make up a setting in a valid document, and the
// line where another can go: after the last plain one, or else before the first table.
func locate(text []byte, path ...string) (found []span, room int) {
	var parser unstable.Parser
	parser.Reset(text)
	room = -1
	for table, inTable := []string(nil), false; parser.NextExpression(); {
		expression := parser.Expression()
		var parts []*unstable.Node
		var names []string
		for key := expression.Key(); key.Next(); {
			parts, names = append(parts, key.Node()), append(names, string(key.Node().Data))
		}
		first, last := parts[0], parts[len(parts)-1].Raw
		s, afterKey := span{start: lineStart(text, int(first.Raw.Offset))}, int(last.Offset+last.Length)
		whole := slices.Concat(table, names)
		if expression.Kind != unstable.KeyValue {
			s.end = len(text) - len(bytes.TrimLeft(bytes.TrimLeft(text[afterKey:], " \t"), "]"))
			table, whole, inTable = names, names, true
			if room < 0 {
				room = aboveComments(text, s.start)
			}
		} else if s.end = int(expression.Raw.Offset + expression.Raw.Length); !inTable {
			room = lineEnd(text, s.end)
			if len(parts) == 1 {
				s.value = len(text) - len(bytes.TrimLeft(text[afterKey:], " \t="))
			}
		}
		if slices.EqualFunc(whole[:min(len(whole), len(path))], path, strings.EqualFold) {
			found = append(found, s)
		}
	}
	if room < 0 {
		room = len(text)
	}
	return found, room
}

func lineStart(text []byte, at int) int { return bytes.LastIndexByte(text[:at], '\n') + 1 }

func lineEnd(text []byte, at int) int {
	return at + cmp.Or(bytes.IndexByte(text[at:], '\n')+1, len(text)-at)
}

// aboveComments keeps a table's own comments beside it.
func aboveComments(text []byte, at int) int {
	for at > 0 && bytes.HasPrefix(bytes.TrimSpace(text[lineStart(text, at-1):at]), []byte("#")) {
		at = lineStart(text, at-1)
	}
	return at
}

// remove leaves the comment that follows the expression, if there is one.
func remove(text []byte, s span) []byte {
	end := lineEnd(text, s.end)
	if comment := bytes.IndexByte(text[s.end:end], '#'); comment >= 0 {
		end = s.end + comment
	}
	return slices.Concat(text[:s.start], text[end:])
}

func insert(text []byte, line string) []byte {
	newline := "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		newline = "\r\n"
	}
	_, at := locate(text, "")
	if at > 0 && text[at-1] != '\n' {
		line = newline + line
	}
	return slices.Concat(text[:at], []byte(line+newline), text[at:])
}
