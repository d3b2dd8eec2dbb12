// Package notebook reads and changes Jupyter notebooks of format 4. A change is
// spliced into the file's own text, so every other byte stays. It is pure, and
// trusts none of its input.
package notebook

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

const maxCells = 20_000

// Notebook is a parsed notebook, with the text that it came from.
type Notebook struct {
	body     string
	minor    int
	language string
	// list is the array of cells, with its brackets.
	list  span
	cells []cell
}

type cell struct {
	span
	kind, source string
	// count is the execution count, or zero.
	count   int
	outputs []json.RawMessage
	fields  []member
}

// lines is text that is stored as one string or as a list of them.
type lines string

func (l *lines) UnmarshalJSON(raw []byte) error {
	var parts []string
	if json.Unmarshal(raw, &parts) == nil {
		*l = lines(strings.Join(parts, ""))
		return nil
	}
	return json.Unmarshal(raw, (*string)(l))
}

// Parse reads a notebook's text, which has no byte order mark.
func Parse(body string) (*Notebook, error) {
	if err := json.Unmarshal([]byte(body), new(struct{})); err != nil {
		if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
			line := 1 + strings.Count(body[:min(int(bad.Offset), len(body))], "\n")
			return nil, fmt.Errorf("it is not a notebook: its JSON is broken at line %d: %w\nUse read and edit to mend it.", line, err)
		}
	}
	top, err := members(body, span{0, len(body)}, '{')
	if err != nil {
		return nil, fmt.Errorf("it is not a notebook: %w", err)
	}
	n := &Notebook{body: body}
	var major int
	if err := errors.Join(n.decode(top, "nbformat", &major), n.decode(top, "nbformat_minor", &n.minor)); err != nil || major == 0 {
		return nil, errors.New("it is not a notebook: it has no nbformat number")
	} else if major != 4 {
		return nil, fmt.Errorf("it has notebook format %d, and only 4 is read\nConvert it with jupyter nbconvert --to notebook.", major)
	}
	var metadata struct {
		Kernel struct{ Language string } `json:"kernelspec"`
	}
	_ = n.decode(top, "metadata", &metadata) // the language is only for show
	n.language, n.list = metadata.Kernel.Language, named(top, "cells")
	items, err := members(body, n.list, '[')
	if err != nil {
		return nil, fmt.Errorf("its cells cannot be read: %w", err)
	}
	for i, item := range items {
		c, err := n.cellAt(item.span)
		if err != nil {
			return nil, fmt.Errorf("cell %d cannot be read: %w", i+1, err)
		}
		n.cells = append(n.cells, c)
	}
	return n, nil
}

func (n *Notebook) cellAt(at span) (c cell, err error) {
	c.span = at
	if c.fields, err = members(n.body, at, '{'); err != nil {
		return c, err
	}
	_ = n.decode(c.fields, "execution_count", &c.count) // only for show
	err = errors.Join(n.decode(c.fields, "cell_type", &c.kind), n.decode(c.fields, "source", (*lines)(&c.source)), n.decode(c.fields, "outputs", &c.outputs))
	if err == nil && c.kind == "" {
		err = errors.New("it has no cell_type")
	}
	return c, err
}

// decode leaves into alone if there is no such member.
func (n *Notebook) decode(object []member, name string, into any) error {
	if at := named(object, name); at.to > 0 && json.Unmarshal([]byte(at.of(n.body)), into) != nil {
		return fmt.Errorf("its %s is of the wrong type", name)
	}
	return nil
}
