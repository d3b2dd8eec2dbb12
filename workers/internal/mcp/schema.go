package mcp

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Past these, a part of a schema allows anything. The server checks its arguments itself.
const maxSchemaDepth, maxSchemaNodes, maxReferred = 12, 2000, 1 << 20

// object is JSON that a server wrote, so any value may be of any type.
type object = map[string]any

// portable rewrites a schema of any draft in the part of JSON Schema that every provider takes: an object at
// the top, with no reference and no keyword of the wrong type. It also returns the arguments that it renamed.
func portable(schema any) (json.RawMessage, map[string]string) {
	r := rewriter{root: schema, open: map[string]bool{"#": true}}
	properties, required := flatten(r.rewrite(schema, 0))
	top, keys, taken := object{"type": "object"}, map[string]string{}, names{}
	isKey := func(name string) bool {
		return name != "" && len(name) <= maxName && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-") == ""
	}
	for name := range properties {
		taken[strings.ToLower(name)] = true
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if !isKey(name) {
			key := taken.give(name, maxName)
			properties[key], keys[key] = properties[name], name
			delete(properties, name)
			if at := slices.Index(required, name); at >= 0 {
				required[at] = key
			}
		}
	}
	if top["properties"] = properties; len(required) > 0 {
		top["required"] = required
	}
	encoded, _ := json.Marshal(top) // it was decoded from JSON
	return encoded, keys
}

// flatten gathers the properties of a rewritten schema and of its alternatives. Only what all of those need stays required.
func flatten(s object) (properties object, required []string) {
	properties = object{}
	own, _ := s["properties"].(object)
	maps.Copy(properties, own)
	required, _ = s["required"].([]string)
	for _, word := range []string{"allOf", "anyOf"} {
		options, _ := s[word].([]object)
		needed := map[string]int{}
		for _, option := range options {
			more, needs := flatten(option)
			for name, schema := range more {
				if earlier, both := properties[name]; both && word == "anyOf" && !sameJSON(earlier, schema) {
					schema = either(earlier.(object), schema.(object))
				}
				properties[name] = schema
			}
			for _, name := range needs {
				if needed[name]++; word == "allOf" || needed[name] == len(options) {
					required = append(required, name)
				}
			}
		}
	}
	return properties, slices.Compact(slices.Sorted(slices.Values(required)))
}

func either(a, b object) object {
	if options, only := a["anyOf"].([]object); only && len(a) == 1 {
		return object{"anyOf": append(slices.Clone(options), b)}
	}
	return object{"anyOf": []object{a, b}}
}

type rewriter struct {
	root any
	// open has the references that are being followed.
	open map[string]bool
	// referred counts the bytes that references have led to.
	nodes, referred int
}

func (r *rewriter) rewrite(schema any, depth int) object {
	in, _ := schema.(object)
	out := object{}
	if r.nodes++; depth > maxSchemaDepth || r.nodes > maxSchemaNodes {
		return out
	}
	if ref, ok := in["$ref"].(string); ok && !r.open[ref] && r.referred <= maxReferred {
		target := r.follow(ref)
		r.open[ref], r.referred = true, r.referred+len(canonical(target))
		out = r.rewrite(target, depth)
		delete(r.open, ref)
	}
	for _, word := range slices.Sorted(maps.Keys(in)) {
		switch value := in[word]; word {
		case "properties":
			if given, ok := value.(object); ok {
				properties := object{}
				for _, name := range slices.Sorted(maps.Keys(given)) {
					properties[name] = r.rewrite(given[name], depth+1)
				}
				out[word] = properties
			}
		case "items":
			out[word] = r.rewrite(value, depth+1) // an older draft's list allows anything
		case "additionalProperties":
			if _, either := value.(bool); either {
				out[word] = value
			} else {
				out[word] = r.rewrite(value, depth+1)
			}
		case "allOf", "anyOf", "oneOf":
			var options []object
			for _, option := range as[[]any](value) {
				options = append(options, r.rewrite(option, depth+1))
			}
			if options != nil {
				out[strings.Replace(word, "one", "any", 1)] = options
			}
		case "const":
			out["enum"] = []any{value}
		default:
			if kept := simple(word, value); kept != nil {
				out[word] = kept
			}
		}
	}
	// Each provider compiles a pattern with an engine of its own, and fails the whole request if it cannot.
	if pattern := visible(as[string](in["pattern"]), maxDescription); pattern != "" {
		out["description"] = strings.TrimSpace(as[string](out["description"]) + " It must match the regular expression " + pattern)
	}
	if types, _ := out["type"].([]string); out["items"] == nil && (out["type"] == "array" || slices.Contains(types, "array")) {
		out["items"] = object{}
	}
	return out
}

// simple returns the value of a keyword that holds no schema, or nil to leave it out.
func simple(word string, value any) any {
	number, isNumber := value.(float64)
	switch text := as[string](value); word {
	case "type":
		types := slices.DeleteFunc(texts(append(as[[]any](value), text)), func(t string) bool {
			return !slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, t)
		})
		if len(types) == 1 {
			return types[0]
		} else if len(types) > 1 {
			return types
		}
	case "required":
		if names := texts(as[[]any](value)); len(names) > 0 {
			return names
		}
	case "description", "title", "format":
		if text = visible(text, maxDescription); text != "" {
			return text
		}
	case "enum":
		if len(as[[]any](value)) > 0 {
			return value
		}
	case "default":
		return value
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		if isNumber {
			return number
		}
	case "minLength", "maxLength", "minItems", "maxItems":
		if isNumber && number >= 0 && number == float64(int32(number)) {
			return number
		}
	}
	return nil
}

// follow reads a JSON pointer into the schema itself. Nothing is fetched.
func (r *rewriter) follow(ref string) any {
	path, local := strings.CutPrefix(ref, "#/")
	if path, _ = url.PathUnescape(path); !local {
		return nil
	}
	at := r.root
	for step := range strings.SplitSeq(path, "/") {
		if n, err := strconv.Atoi(step); err == nil && n >= 0 && n < len(as[[]any](at)) {
			at = as[[]any](at)[n]
		} else {
			at = as[object](at)[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		}
	}
	return at
}

func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

// texts keeps each string of a list once.
func texts(items []any) (all []string) {
	for _, item := range items {
		if text, ok := item.(string); ok {
			all = append(all, text)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}
