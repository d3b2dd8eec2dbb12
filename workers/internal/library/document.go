package library

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const maxHeader = 16 << 10

// document is a Markdown file with YAML front matter. Its keys are in lower case.
type document struct {
	fields map[string]*yaml.Node
	body   string
	header []string
}

// parse takes text with no CRLF and no byte order mark.
func parse(content string) (document, error) {
	// YAML ends a line at these too, and the checks below must see the lines that it sees.
	content = strings.NewReplacer("\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n", "\u00a0", " ").Replace(content)
	lines := strings.Split(strings.TrimLeft(content, " \t\n"), "\n")
	isRule := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	if !isRule(lines[0]) {
		return document{}, errors.New("it does not start with front matter, between two lines of ---")
	}
	end := 1 + slices.IndexFunc(lines[1:], isRule)
	if end == 0 {
		return document{}, errors.New("its front matter has no closing ---")
	}
	header := strings.Join(lines[:end], "\n")
	if len(header) > maxHeader {
		return document{}, fmt.Errorf("its front matter is over the limit of %d KiB", maxHeader>>10)
	}
	// A second YAML document would be passed over in silence.
	if strings.Contains(header, "\n...") || strings.Contains(header, "\n---") {
		return document{}, errors.New("a line of its front matter starts with ... or ---")
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(header), &root); err != nil {
		if root = (yaml.Node{}); yaml.Unmarshal([]byte(asProse(lines[:end])), &root) != nil {
			return document{}, fmt.Errorf("its front matter is not YAML: %.200s", oneLine(strings.TrimPrefix(err.Error(), "yaml: ")))
		}
	}
	if len(root.Content) != 1 || root.Content[0].Kind != yaml.MappingNode {
		return document{}, errors.New("its front matter has no lines of key: value")
	}
	doc := document{map[string]*yaml.Node{}, strings.TrimSpace(strings.Join(lines[end+1:], "\n")), lines[1:end]}
	for pair := range slices.Chunk(root.Content[0].Content, 2) {
		key := strings.ToLower(pair[0].Value)
		if doc.fields[key] != nil {
			return document{}, fmt.Errorf("its front matter has the key %.64q twice", key)
		}
		doc.fields[key] = pair[1]
	}
	return doc, nil
}

// asProse makes a folded block of each value that is not YAML by itself, as one with a colon in it often is not.
func asProse(lines []string) string {
	var out strings.Builder
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && (lines[n] == "" || lines[n][0] == ' ' || lines[n][0] == '\t') {
			n++
		}
		entry := strings.Join(lines[:n], "\n")
		if key, value, ok := strings.Cut(entry, ":"); ok && yaml.Unmarshal([]byte(entry), new(yaml.Node)) != nil && !holdsKey(lines[1:n], roleKeys...) {
			entry = key + ": >-\n  " + oneLine(value)
		}
		out.WriteString(entry + "\n")
		lines = lines[n:]
	}
	return out.String()
}

// holdsKey spots a role's limit that was indented by mistake, and must not pass for prose.
func holdsKey(lines []string, keys ...string) bool {
	return slices.ContainsFunc(lines, func(line string) bool {
		key, _, ok := strings.Cut(strings.ToLower(line), ":")
		return ok && slices.Contains(keys, strings.TrimSpace(key))
	})
}

// text is a key's value on one line, or nothing if it is no scalar.
func (d document) text(key string) string {
	if node := d.fields[key]; node != nil && node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
		return oneLine(node.Value)
	}
	return ""
}

func (d document) description() (string, error) {
	if text := d.text("description"); text != "" {
		return text, nil
	}
	return "", errors.New("its front matter has no description")
}

// list reads a YAML list, or words between commas. It is nil only if the key is absent.
func (d document) list(key string) ([]string, error) {
	node := d.fields[key]
	if node == nil {
		return nil, nil
	}
	words := strings.FieldsFunc(d.text(key), func(r rune) bool { return r == ',' || r == ' ' })
	if node.Kind != yaml.SequenceNode && len(words) == 0 {
		return nil, fmt.Errorf("%s must be a list, or names between commas; [] means none", key)
	}
	for _, member := range node.Content {
		if member.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("%s must list only names", key)
		}
		words = append(words, member.Value)
	}
	return append([]string{}, words...), nil
}

// oneLine also drops what a person who reviews the file would not see.
func oneLine(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || unicode.IsSpace(r) {
			return r
		}
		return -1
	}, text)), " ")
}
