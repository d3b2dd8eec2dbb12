package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/wire"
)

const fileVersion = 1

// parseFile returns a file's settings. With only, it is a project's, and for
// each key that is not among those there is a warning instead.
func parseFile(file string, content []byte, at place, only []string) (l Layer, warnings []string, err error) {
	document, found, err := parseSaved(file, content)
	if err != nil {
		return nil, nil, err
	}
	for _, k := range found {
		// Before all else, since a later version may have keys that this one does not.
		if strings.EqualFold(k.name, "version") && document[k.name] != int64(fileVersion) {
			return nil, nil, fmt.Errorf("%s:%d: this Bulkhead reads only settings of version = %d, with no quotes\nUpgrade Bulkhead if a later one wrote this file.", file, k.line, fileVersion)
		}
	}
	l = Layer{}
	for _, k := range found {
		name, origin := strings.ToLower(k.name), fmt.Sprintf("%s:%d", file, k.line)
		_, known := keys[name]
		switch earlier, twice := l[name]; {
		case name == "version":
		case only != nil && (known && !slices.Contains(only, name) || isKey(name)):
			warnings = append(warnings, fmt.Sprintf("%s: %.64q is ignored, because a project can never set it\nOnly your own settings, environment and flags can.", origin, name))
		case isKey(name):
			err = fmt.Errorf("%s: unknown setting %.64q\n%s", origin, k.name, keysStayOut)
		case !known:
			err = fmt.Errorf("%s: unknown setting %.64q\nThe nearest is %s.", origin, k.name, nearest(name))
		case twice:
			err = fmt.Errorf("%s: %s is set twice, first at %s", origin, name, earlier.Origin)
		default:
			err = l.set(name, document[k.name], origin, at)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return l, warnings, nil
}

// parseSaved reads settings or a policy as they were saved.
func parseSaved(file string, saved []byte) (map[string]any, []keyLine, error) {
	text, err := plain.Text(saved)
	if len(saved) > wire.MaxSettings {
		err = plain.TooLarge(wire.MaxSettings)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", file, err)
	}
	document, err := parseDocument(file, []byte(text))
	if err != nil {
		return nil, nil, err
	}
	return document, topKeys([]byte(text)), nil
}

func parseDocument(file string, content []byte) (map[string]any, error) {
	var document map[string]any
	if err := toml.Unmarshal(content, &document); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			file = fmt.Sprintf("%s:%d", file, line)
		}
		return nil, fmt.Errorf("%s: not valid TOML: %s\nUse straight quotes, plain spaces and LF or CRLF line ends, as in: profile = \"ask\"", file, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return document, nil
}

const keysStayOut = "Keys are not kept in settings. Store one with `bulkhead login`, or put it in a variable and name that with key_env."

func isKey(name string) bool {
	return strings.HasSuffix(name, "key") || strings.HasSuffix(name, "token")
}

type keyLine struct {
	name string
	line int
	// below has the line of each key in the table of that name.
	below map[string]int
}

// topKeys lists a valid document's top-level keys in order, each where it first appears.
func topKeys(content []byte) (found []keyLine) {
	var parser unstable.Parser
	parser.Reset(content)
	seen := map[string]map[string]int{}
	for table := []string(nil); parser.NextExpression(); {
		expression := parser.Expression()
		var names []string
		offset := 0
		for parts := expression.Key(); parts.Next(); {
			names, offset = append(names, string(parts.Node().Data)), int(parts.Node().Raw.Offset)
		}
		if expression.Kind == unstable.KeyValue {
			names = slices.Concat(table, names)
		} else {
			table = names[:min(len(names), 2)]
		}
		line := 1 + bytes.Count(content[:offset], []byte("\n"))
		if seen[names[0]] == nil {
			seen[names[0]] = map[string]int{}
			found = append(found, keyLine{names[0], line, seen[names[0]]})
		}
		if below := seen[names[0]]; len(names) > 1 && below[names[1]] == 0 {
			below[names[1]] = line
		}
	}
	return found
}
