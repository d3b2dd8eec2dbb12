package egress

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// shape reads one JSON value, and fails unless it is of a form that is allowed.
type shape func(*jsontext.Decoder) error

// fields are the only keys that an object may have: at most 64.
type fields map[string]shape

// check makes one pass over a body, and builds nothing.
func check(request shape, body []byte) error {
	// A model may write duplicate keys or half a surrogate pair in a tool's arguments.
	// Everywhere else, object compares keys byte for byte and refuses a repeat.
	d := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if d.PeekKind() != '{' {
		return errors.New("it is not a JSON object")
	}
	if err := request(d); err != nil {
		return fmt.Errorf("at %.100q: %w", d.StackPointer(), err)
	}
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("something follows the JSON object")
	}
	return nil
}

// data is any value: one that the provider shows to the model and does not act on.
func data(d *jsontext.Decoder) error {
	_, err := d.ReadValue()
	return err
}

// scalar is a string, number, boolean or null.
func scalar(d *jsontext.Decoder) error {
	value, err := d.ReadValue()
	if err == nil && (value.Kind() == '{' || value.Kind() == '[') {
		return errors.New("a plain value is expected")
	}
	return err
}

// token is a value of the given kind whose text passes the test.
func token(kind jsontext.Kind, allowed func(string) bool) shape {
	return func(d *jsontext.Decoder) error {
		t, err := d.ReadToken()
		if err == nil && (t.Kind() != kind || !allowed(t.String())) {
			return fmt.Errorf("%.80q is not allowed", t.String())
		}
		return err
	}
}

func oneOf(allowed ...string) shape {
	return token('"', func(text string) bool { return slices.Contains(allowed, text) })
}

// textOr takes a string as text does, and any other value as other does.
func textOr(text, other shape) shape {
	return func(d *jsontext.Decoder) error {
		if d.PeekKind() == '"' {
			return text(d)
		}
		return other(d)
	}
}

// list is an array of items, or null.
func list(item shape) shape {
	return func(d *jsontext.Decoder) error {
		if t, err := d.ReadToken(); err != nil || t.Kind() == 'n' {
			return err
		} else if t.Kind() != '[' {
			return errors.New("an array is expected")
		}
		for d.PeekKind() != ']' {
			if err := item(d); err != nil {
				return err
			}
		}
		_, err := d.ReadToken()
		return err
	}
}

// object has only the given fields and the scalars, whose names are separated
// by spaces, each at most once. Of each group in needs it has at least one.
func object(scalars string, allowed fields, needs ...string) shape {
	type member struct {
		bit   uint64
		shape shape
	}
	all := fields{}
	for name := range strings.FieldsSeq(scalars) {
		all[name] = scalar
	}
	maps.Copy(all, allowed)
	// Keys are matched as spelled, quotes and all, so no escape or other case gets in.
	members := map[string]member{}
	for name, s := range all {
		members[`"`+name+`"`] = member{1 << len(members), s}
	}
	groups := make([]uint64, len(needs))
	for i, group := range needs {
		for name := range strings.SplitSeq(group, " or ") {
			groups[i] |= members[`"`+name+`"`].bit
		}
	}
	return func(d *jsontext.Decoder) error {
		if t, err := d.ReadToken(); err != nil || t.Kind() == 'n' && len(needs) == 0 {
			return err
		} else if t.Kind() != '{' {
			return errors.New("an object is expected")
		}
		var seen uint64
		for d.PeekKind() != '}' {
			name, err := d.ReadValue()
			if err != nil {
				return err
			}
			m, ok := members[string(name)]
			if !ok {
				return errors.New("this key is not allowed")
			} else if seen&m.bit != 0 {
				return errors.New("this key is repeated")
			}
			seen |= m.bit
			if err := m.shape(d); err != nil {
				return err
			}
		}
		for i, group := range groups {
			if seen&group == 0 {
				return fmt.Errorf("%s is missing", needs[i])
			}
		}
		_, err := d.ReadToken()
		return err
	}
}
