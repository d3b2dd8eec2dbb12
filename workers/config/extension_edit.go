package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/sdk/plain"
)

// ServerTable checks an MCP server's settings, and returns them in their one spelling and as a table of TOML.
func ServerTable(name string, s extension.Settings) (Extension, string, error) {
	return mcpServers.table(name, s)
}

// PluginTable is ServerTable for a plugin.
func PluginTable(name string, s extension.Settings) (Extension, string, error) {
	return plugins.table(name, s)
}

func (k extensionKind) table(name string, s extension.Settings) (checked Extension, table string, err error) {
	var raw any
	_ = json.Unmarshal(extension.Encode(map[string]extension.Settings{name: s}), &raw) // it was encoded here
	l := Layer{}
	if err := l.set(k.key, raw, "", place{}); err != nil {
		return checked, "", fmt.Errorf("%s", strings.TrimPrefix(err.Error(), ": bad "+k.key+": "))
	}
	fields := as[map[string]map[string]any](l[k.key])[name]
	table = "[" + k.key + "." + name + "]\n"
	for key := range strings.FieldsSeq(k.fields) {
		if value, set := fields[key]; set {
			table += key + " = " + inline(value) + "\n"
		}
	}
	return k.in(l, FromUser)[0], table, nil
}

func inline(value any) string {
	var parts []string
	switch value := value.(type) {
	case string:
		return quote(value)
	case []any:
		for _, item := range value {
			parts = append(parts, inline(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, quote(name)+" = "+inline(value[name]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}

// EditTable takes [KEY.NAME] out of a file, and puts table, which may be empty, at its end.
// All else stays as it was saved. It reports whether there was one of that name.
func EditTable(file string, content []byte, key, name, table string) (_ []byte, found bool, _ error) {
	mark, codec := encodingOf(content)
	text, err := codec.NewDecoder().Bytes(content[len(mark):])
	if text = []byte(plain.OneCR(string(text))); err == nil {
		_, err = parseDocument(file, text)
	}
	if err != nil {
		return nil, false, err
	}
	if whole, _ := locate(text, key); slices.ContainsFunc(whole, func(s span) bool { return s.value > 0 }) {
		return nil, false, fmt.Errorf("%s has all of %s in one value\nEdit it there, or give each a table headed [%[2]s.NAME].", file, key)
	}
	newline := "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		newline = "\r\n"
	}
	spans, _ := locate(text, key, name)
	for i, s := range slices.Backward(spans) {
		if text = remove(text, s); i == 0 && bytes.HasSuffix(text[:s.start], []byte(newline+newline)) && len(bytes.TrimSpace(text[s.start:lineEnd(text, s.start)])) == 0 {
			text = slices.Delete(text, s.start-len(newline), s.start) // the empty line that set it off
		}
	}
	if table != "" {
		if len(text) > 0 && text[len(text)-1] != '\n' {
			table = "\n" + table
		}
		if len(text) > 0 {
			table = "\n" + table
		}
		text = append(text, strings.ReplaceAll(table, "\n", newline)...)
	}
	if _, err := parseDocument(file, text); err != nil {
		return nil, false, err
	}
	text, err = codec.NewEncoder().Bytes(text)
	return slices.Concat(mark, text), len(spans) > 0, err
}
