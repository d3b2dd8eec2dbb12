package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFile     = 64 << 10
	fileVersion = 1
)

// readFile looks before it opens, because opening a FIFO would wait for ever.
func readFile(name string, limit int64) ([]byte, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	} else if info.Size() > limit {
		return nil, fmt.Errorf("%s is over %d KiB", name, limit>>10)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit+1))
}

// decode follows a byte order mark, and leaves other text as it is.
func decode(content []byte) []byte {
	content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return content
}

// parseFile returns a file's settings. A place with a base is a project's, and
// for each key that a project can never set there is a warning instead.
func parseFile(file string, content []byte, at place) (l layer, warnings []string, err error) {
	if len(content) > maxFile {
		return nil, nil, usage("%s is over %d KiB", file, maxFile>>10)
	}
	content = decode(content)
	if bytes.IndexByte(content, 0) >= 0 {
		return nil, nil, usage("%s is not text, or is UTF-16 with no byte order mark\nSave it as UTF-8.", file)
	}
	var document map[string]any
	if err := toml.Unmarshal(content, &document); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			file = fmt.Sprintf("%s:%d", file, line)
		}
		return nil, nil, usage("%s: not valid TOML: %s\nUse straight quotes, plain spaces and LF or CRLF line ends, as in: profile = \"ask\"", file, strings.TrimPrefix(err.Error(), "toml: "))
	}
	found := topKeys(content)
	for _, k := range found {
		// Before all else, since a later version may have keys that this one does not.
		if strings.EqualFold(k.name, "version") && document[k.name] != int64(fileVersion) {
			return nil, nil, usage("%s:%d: this Bulkhead reads only settings of version = %d, with no quotes\nUpgrade Bulkhead if a later one wrote this file.", file, k.line, fileVersion)
		}
	}
	l = layer{}
	for _, k := range found {
		name, origin := strings.ToLower(k.name), fmt.Sprintf("%s:%d", file, k.line)
		key, known := keys[name]
		isKey := strings.HasSuffix(name, "key") || strings.HasSuffix(name, "token")
		switch earlier, twice := l[name]; {
		case name == "version":
		case at.base != "" && (known && key.project == never || isKey):
			warnings = append(warnings, fmt.Sprintf("%s: %.64q is ignored, because a project can never set it\nOnly your own settings, environment and flags can.", origin, name))
		case isKey:
			err = usage("%s: unknown setting %.64q\nKeys are not kept in settings. Put it in a variable, and name that with key_env.", origin, k.name)
		case !known:
			err = usage("%s: unknown setting %.64q\nThe nearest is %s.", origin, k.name, nearest(name))
		case twice:
			err = usage("%s: %s is set twice, first at %s", origin, name, earlier.origin)
		default:
			err = l.set(name, document[k.name], origin, at)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return l, warnings, nil
}

type keyLine struct {
	name string
	line int
}

// topKeys lists a valid document's top-level keys in order, each where it first appears.
func topKeys(content []byte) (found []keyLine) {
	var parser unstable.Parser
	parser.Reset(content)
	seen := map[string]bool{}
	for inTable := false; parser.NextExpression(); {
		expression := parser.Expression()
		if expression.Kind != unstable.KeyValue {
			inTable = true
		} else if inTable {
			continue
		}
		parts := expression.Key()
		parts.Next()
		if name := string(parts.Node().Data); !seen[name] {
			seen[name] = true
			found = append(found, keyLine{name, 1 + bytes.Count(content[:parts.Node().Raw.Offset], []byte("\n"))})
		}
	}
	return found
}
