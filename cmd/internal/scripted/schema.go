package scripted

import (
	"maps"
	"slices"
)

// tool reads a function whose schema is in the named field.
func (c *checker) tool(o object, schemaField string) {
	t := Tool{Name: o.name("name", 64), Description: o.text("description"), Schema: o.fields[schemaField]}
	if c.Offers(t.Name) {
		o.fail("name", "tool names must be unique")
	}
	c.Tools = append(c.Tools, t)
	if c.Protocol != Messages && !o.has(schemaField) {
		return
	}
	s := o.child(schemaField)
	if !s.isText("type") || s.text("type") != "object" {
		s.fail("type", `must be "object"`)
	}
	for _, word := range []string{"oneOf", "anyOf", "allOf"} {
		if s.has(word) {
			s.fail(word, "not supported at the top level")
		}
	}
	if c.Protocol != Messages {
		s.need("properties")
	}
	c.schema(s, field[bool](o, "strict"), 0)
}

func (c *checker) schema(s object, strict bool, depth int) {
	if depth > 32 {
		c.fail(s.at, "nested too deeply")
		return
	}
	var types []string
	if s.isText("type") {
		types = []string{s.text("type")}
	} else {
		types = field[[]string](s, "type")
	}
	for _, t := range types {
		if !slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, t) {
			s.fail("type", "%q is not a JSON Schema type", t)
		}
	}
	for _, word := range []string{"required", "properties"} {
		if string(s.fields[word]) == "null" {
			s.fail(word, "must not be null")
		}
	}
	required := field[[]string](s, "required")
	if strict && slices.Contains(types, "object") && string(s.fields["additionalProperties"]) != "false" {
		s.fail("additionalProperties", "must be false in a strict tool")
	}
	if s.has("properties") {
		properties := s.child("properties")
		for _, name := range slices.Sorted(maps.Keys(properties.fields)) {
			if strict && c.Protocol != Messages && !slices.Contains(required, name) {
				s.fail("required", "must list %q in a strict tool", name)
			}
			c.subschema(properties, name, strict, depth)
		}
	}
	if s.has("items") {
		c.subschema(s, "items", strict, depth)
	} else if c.Protocol != Messages && slices.Contains(types, "array") {
		s.fail("items", "an array schema needs items")
	}
	for _, option := range slices.Concat(s.list("anyOf"), s.list("oneOf"), s.list("allOf")) {
		c.schema(option, strict, depth+1)
	}
}

func (c *checker) subschema(parent object, name string, strict bool, depth int) {
	if raw := string(parent.fields[name]); raw != "true" && raw != "false" {
		c.schema(parent.child(name), strict, depth+1)
	}
}
