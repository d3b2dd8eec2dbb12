package scripted

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// noteOpening begins each of Bulkhead's own messages.
const noteOpening = "<bulkhead>\n"

// checker fills in a Request from its body. It keeps the first fault and reads
// on, so that a lenient server still has the whole request.
type checker struct {
	*Request
	problem string
	top     object
	// open holds the ids of the calls that have no result yet.
	open []string
	// trail is the history so far, which signed reasoning is bound to.
	trail []string
	marks int
}

func parse(r *Request, extra []string) *checker {
	c := &checker{Request: r}
	if !utf8.Valid(r.Body) {
		c.fail("body", "not valid UTF-8")
	}
	c.top = c.object("body", r.Body)
	r.Model = c.top.filled("model")
	if !field[bool](c.top, "stream") {
		c.fail("body.stream", "this server only streams")
	}
	switch r.Protocol {
	case Messages:
		c.messages(extra)
	case Responses:
		c.responses(extra)
	case Chat:
		c.chat(extra)
	}
	c.settled("body")
	return c
}

func (c *checker) fail(at, format string, args ...any) {
	if c.problem == "" {
		c.problem = strings.TrimPrefix(at, "body.") + ": " + fmt.Sprintf(format, args...)
	}
}

func (c *checker) system(text string) {
	if c.System != "" {
		c.System += "\n"
	}
	c.System += text
}

func (c *checker) say(role, text string) {
	c.SentBack = role == "user" && strings.HasPrefix(text, noteOpening+"Before you finish:")
	switch {
	case role == "system" || role == "developer":
		c.system(text)
	case role == "user" && strings.HasPrefix(text, noteOpening):
		c.Notes = append(c.Notes, text)
	case role == "user":
		c.Prompts = append(c.Prompts, text)
	default:
		c.Answers = append(c.Answers, text)
	}
	c.trail = append(c.trail, role, text)
}

func (c *checker) call(at string, call Call) {
	if slices.ContainsFunc(c.Calls, func(old Call) bool { return old.ID == call.ID }) {
		c.fail(at, "duplicate tool call id %q", call.ID)
	}
	c.Calls, c.SentBack = append(c.Calls, call), false
	c.open = append(c.open, call.ID)
	c.trail = append(c.trail, call.ID, call.Name)
}

func (c *checker) result(at, id, text string, isError bool) {
	i := slices.IndexFunc(c.Calls, func(call Call) bool { return call.ID == id })
	switch {
	case i < 0:
		c.fail(at, "no tool call found for the result with id %q", id)
	case !slices.Contains(c.open, id):
		c.fail(at, "duplicate result for tool call %q", id)
	default:
		c.Calls[i].Result, c.Calls[i].IsError = text, isError
		c.open = slices.DeleteFunc(c.open, func(open string) bool { return open == id })
		c.trail = append(c.trail, id, text)
	}
}

// settled requires that every call so far has had its result.
func (c *checker) settled(at string) {
	if len(c.open) > 0 {
		c.fail(at, "no result directly after tool call %q", c.open[0])
	}
}

// sign keeps no state, so a session can be resumed against another server.
func sign(parts ...string) string {
	sum := sha256.Sum256([]byte(encode(parts)))
	return hex.EncodeToString(sum[:])
}

// signature binds reasoning to the system prompt, the tools and the history so far.
func (c *checker) signature(reasoning string) string {
	return sign(reasoning, c.System, encode(c.Tools), encode(c.trail))
}

// object is a JSON object in a request, and where it is.
type object struct {
	c      *checker
	at     string
	fields map[string]json.RawMessage
}

func (c *checker) object(at string, raw json.RawMessage) object {
	o := object{c: c, at: at}
	if json.Unmarshal(raw, &o.fields) != nil || o.fields == nil {
		c.fail(at, "must be a JSON object")
	}
	return o
}

// field is zero if it is absent or null.
func field[T any](o object, name string) (v T) {
	if o.has(name) && json.Unmarshal(o.fields[name], &v) != nil {
		o.fail(name, "must be of type %T", v)
	}
	return v
}

func (o object) fail(name, format string, args ...any) { o.c.fail(o.at+"."+name, format, args...) }
func (o object) has(name string) bool {
	return o.fields[name] != nil && string(o.fields[name]) != "null"
}
func (o object) isText(name string) bool  { return o.has(name) && o.fields[name][0] == '"' }
func (o object) text(name string) string  { return field[string](o, name) }
func (o object) child(name string) object { return o.c.object(o.at+"."+name, o.fields[name]) }

func (o object) need(names ...string) {
	for _, name := range names {
		if !o.has(name) {
			o.fail(name, "field required")
		}
	}
}

// only takes the known names as one string of words.
func (o object) only(known string, extra ...string) {
	names := append(strings.Fields(known), extra...)
	for _, name := range slices.Sorted(maps.Keys(o.fields)) {
		if !slices.Contains(names, name) {
			o.fail(name, "unknown field")
		}
	}
}

func (o object) filled(name string) string {
	o.need(name)
	s := o.text(name)
	if strings.TrimSpace(s) == "" {
		o.fail(name, "must not be empty")
	}
	return s
}

// name is a field that must match ^[a-zA-Z0-9_-]{1,limit}$.
func (o object) name(name string, limit int) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	s := o.filled(name)
	if len(s) > limit || strings.Trim(s, letters) != "" {
		o.fail(name, "must match ^[a-zA-Z0-9_-]{1,%d}$", limit)
	}
	return s
}

func (o object) list(name string) (items []object) {
	for i, raw := range field[[]json.RawMessage](o, name) {
		items = append(items, o.c.object(fmt.Sprintf("%s.%s.%d", o.at, name, i), raw))
	}
	return items
}

func (o object) filledList(name string) []object {
	o.need(name)
	items := o.list(name)
	if len(items) == 0 {
		o.fail(name, "must not be empty")
	}
	return items
}

// parts reads an OpenAI content field: a string, or a list of parts whose text
// is in those of type textType.
func (o object) parts(name, textType string, otherTypes ...string) string {
	if o.isText(name) {
		return o.text(name)
	}
	var text strings.Builder
	for _, part := range o.filledList(name) {
		if kind := part.text("type"); kind == textType {
			part.need("text")
			text.WriteString(part.text("text"))
		} else if !slices.Contains(otherTypes, kind) {
			part.fail("type", "%q is not allowed here", kind)
		} else if kind == "image_url" {
			part.imageURL(part.child("image_url").text("url"))
		} else if kind == "input_image" {
			part.imageURL(part.text("image_url"))
		}
	}
	return text.String()
}
