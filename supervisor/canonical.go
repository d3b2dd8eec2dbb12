package supervisor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	strictjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"bulkhead/workers/catalog/spec"
)

// maxArgs is the most bytes in one call's arguments.
const maxArgs = 4 << 20

// schemas holds each tool's resolved schema, by name, from its first call on.
type schemas struct{ resolved sync.Map }

// canonical puts a call's arguments in the one form that is judged, shown,
// recorded and run: valid UTF-8, sorted keys that the schema names exactly and
// once, and no nulls. No two readers can take those bytes differently.
func (s *schemas) canonical(tool spec.Tool, written string) (json.RawMessage, error) {
	if len(written) > maxArgs {
		return nil, fmt.Errorf("they take %d bytes, and the limit is %d", len(written), maxArgs)
	}
	if strings.TrimSpace(written) == "" {
		written = "{}"
	}
	// Unlike encoding/json, this refuses a duplicate key and invalid UTF-8.
	var args map[string]any
	if err := strictjson.Unmarshal([]byte(written), &args); err != nil {
		return nil, fmt.Errorf("they are not one well-formed JSON object (%.200s)", err.Error())
	}
	if args == nil {
		args, written = map[string]any{}, "{}"
	}
	if strings.Contains(tool.Name, "__") { // an extension's schema is not run here, and its numbers and nulls stay as written
		value := jsontext.Value(written)
		err := value.Format(jsontext.ReorderRawObjects(true))
		return []byte(value), err
	}
	dropNulls(args)
	if schema, err := s.of(tool); err != nil {
		return nil, err
	} else if err := schema.Validate(args); err != nil {
		return nil, errors.New(spec.Budget{Bytes: 500, Keep: spec.BothEnds}.Cut(strings.TrimPrefix(err.Error(), "validating root: ")))
	}
	var out bytes.Buffer
	err := strictjson.MarshalWrite(&out, args, strictjson.Deterministic(true))
	return out.Bytes(), err
}

// dropNulls removes null members, which models write for arguments that they mean to leave out.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if member == nil {
				delete(value, key)
			}
			dropNulls(member)
		}
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}

func (s *schemas) of(tool spec.Tool) (*jsonschema.Resolved, error) {
	if known, ok := s.resolved.Load(tool.Name); ok {
		return known.(*jsonschema.Resolved), nil
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(tool.Schema, &schema); err != nil {
		return nil, err
	}
	resolved, err := schema.Resolve(nil)
	if err == nil {
		s.resolved.Store(tool.Name, resolved)
	}
	return resolved, err
}
