package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	official "github.com/modelcontextprotocol/go-sdk/mcp"

	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/catalog/spec"
	"bulkhead/workers/sdk/wire"
)

const (
	maxItems, maxPages                       = 500, 100
	maxName, maxDescription, maxInstructions = 64, 4000, 2000
	instructionsMark                         = "\n\nThe server says of all its tools:\n"
)

// catalog is what a server offers, under the names that a model and the user know.
type catalog struct {
	offer extension.Offer
	tools map[string]tool
	// prompts has the server's own name for each.
	prompts map[string]string
}

type tool struct {
	// name is the server's own, and keys has its own for each argument that had to be renamed.
	name string
	keys map[string]string
	// own is set for a tool that stands for another of MCP's requests.
	own func(context.Context, *official.ClientSession, json.RawMessage, *rendering) error
}

func (t tool) restore(args map[string]json.RawMessage) map[string]json.RawMessage {
	restored := make(map[string]json.RawMessage, len(args))
	for name, value := range args {
		restored[cmp.Or(t.keys[name], name)] = value
	}
	return restored
}

// describe reads every page of the server's lists.
func (s *server) describe(ctx context.Context, c *connection) (*catalog, error) {
	greeting := c.session.InitializeResult()
	can := cmp.Or(greeting.Capabilities, &official.ServerCapabilities{})
	var tools []*official.Tool
	var prompts []*official.Prompt
	err := c.exchange(ctx, func(ctx context.Context) (err error) {
		// Some servers have tools and do not say so.
		tools, err = pages(func(cursor string) ([]*official.Tool, string, error) {
			page, err := c.session.ListTools(ctx, &official.ListToolsParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			return page.Tools, page.NextCursor, nil
		})
		if can.Tools == nil && errors.As(err, new(*jsonrpc.Error)) {
			err = nil
		}
		if err != nil || can.Prompts == nil {
			return err
		}
		prompts, err = pages(func(cursor string) ([]*official.Prompt, string, error) {
			page, err := c.session.ListPrompts(ctx, &official.ListPromptsParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			return page.Prompts, page.NextCursor, nil
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	return newCatalog(extension.MCP+s.Name+"__", greeting.Instructions, tools, prompts, can.Resources != nil)
}

// pages takes a list that the server does not have for an empty one.
func pages[T any](page func(cursor string) ([]*T, string, error)) (all []*T, _ error) {
	cursor := ""
	for range maxPages {
		items, next, err := page(cursor)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
			return all, nil
		}
		if all = append(all, slices.DeleteFunc(slices.Clone(items), func(item *T) bool { return item == nil })...); len(all) > maxItems {
			break
		} else if cursor = next; err != nil || next == "" {
			return all, err
		}
	}
	return nil, plain{fmt.Errorf("lists over %d tools or prompts, or takes over %d pages for them", maxItems, maxPages)}
}

// newCatalog gives the same bytes for the same lists, in whatever order they came.
func newCatalog(prefix, instructions string, tools []*official.Tool, prompts []*official.Prompt, resources bool) (*catalog, error) {
	c := &catalog{offer: extension.Offer{Version: extension.OfferVersion, Tools: []wire.ToolSpec{}}, tools: map[string]tool{}, prompts: map[string]string{}}
	size := 0
	add := func(name, description string, schema json.RawMessage, t tool) {
		c.tools[prefix+name], size = t, size+len(description)+len(schema)
		c.offer.Tools = append(c.offer.Tools, wire.ToolSpec{Name: prefix + name, Description: description, Schema: schema})
	}
	taken := names{}
	for _, t := range inOrder(tools, func(t *official.Tool) string { return t.Name }) {
		schema, keys := portable(t.InputSchema)
		add(taken.give(t.Name, maxName-len(prefix)), cmp.Or(visible(cmp.Or(t.Description, t.Title), maxDescription), "(It has no description.)"), schema, tool{name: t.Name, keys: keys})
		if size > spec.MaxOffer { // the supervisor would refuse it, and more might not fit in a message
			return nil, plain{fmt.Errorf("describes its tools in over %d KiB", spec.MaxOffer>>10)}
		}
	}
	if resources {
		add(taken.give("list_resources", maxName-len(prefix)), "Lists this server's resources, and the templates from which more URIs can be made.",
			[]byte(`{"properties":{"cursor":{"description":"From the end of the page before.","type":"string"}},"type":"object"}`), tool{own: listResources})
		add(taken.give("read_resource", maxName-len(prefix)), "Reads one of this server's resources.",
			[]byte(`{"properties":{"uri":{"type":"string"}},"required":["uri"],"type":"object"}`), tool{own: readResource})
	}
	// There they are pinned and shown with the rest, and stay out of the system prompt.
	if instructions = visible(instructions, maxInstructions); instructions != "" && len(c.offer.Tools) > 0 {
		c.offer.Tools[0].Description += instructionsMark + instructions
	}
	taken = names{}
	for _, p := range inOrder(prompts, func(p *official.Prompt) string { return p.Name }) {
		prompt := extension.Prompt{Name: strings.ToLower(taken.give(p.Name, maxName-len(prefix))), Description: visible(cmp.Or(p.Description, p.Title), 500)}
		for _, a := range p.Arguments[:min(len(p.Arguments), 32)] {
			if a != nil {
				prompt.Arguments = append(prompt.Arguments, extension.Argument{Name: clip(a.Name, 200), Description: visible(a.Description, 500), Required: a.Required})
			}
		}
		c.prompts[prompt.Name], c.offer.Prompts = p.Name, append(c.offer.Prompts, prompt)
	}
	return c, nil
}

// Spec is another extension's tool as a model would get it from a server. ok is false if an argument would need another name.
func Spec(name, description string, schema json.RawMessage) (_ wire.ToolSpec, ok bool) {
	var written any
	_ = json.Unmarshal(schema, &written) // with none, it takes no arguments
	schema, renamed := portable(written)
	return wire.ToolSpec{Name: name, Description: cmp.Or(visible(description, maxDescription), "(It has no description.)"), Schema: schema}, len(renamed) == 0
}

// inOrder drops repeats, and puts first the names that need no change, so that they keep their spelling.
func inOrder[T any](items []T, name func(T) string) []T {
	rank := func(item T) string {
		if name(item) == safeName(name(item)) {
			return "0" + name(item)
		}
		return "1" + name(item)
	}
	slices.SortStableFunc(items, func(a, b T) int { return strings.Compare(rank(a), rank(b)) })
	return slices.CompactFunc(items, func(a, b T) bool { return name(a) == name(b) })
}

// names holds those that are taken, in lower case, since rules do not tell cases apart.
type names map[string]bool

// give returns a free name of at most room bytes.
func (n names) give(wanted string, room int) string {
	base := safeName(wanted)
	name := base
	for sum := sha256.Sum256([]byte(wanted)); name == "" || len(name) > room || n[strings.ToLower(name)]; sum = sha256.Sum256(sum[:]) {
		name = safeName(fmt.Sprintf("%s_%x", base[:min(len(base), room-7)], sum[:3]))
	}
	n[strings.ToLower(name)] = true
	return name
}

// safeName has no two underscores together and none at an end, for those would make it a group in a rule.
func safeName(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(c rune) bool {
		return c > unicode.MaxASCII || c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
	}), "_")
}

// visible leaves out what a model would read and a person would not see.
func visible(text string, most int) string {
	return clip(strings.TrimSpace(strings.Map(func(c rune) rune {
		if c != '\n' && c != '\t' && unicode.In(c, unicode.Cc, unicode.Cf, unicode.Co, unicode.Variation_Selector) {
			return -1
		}
		return c
	}, text)), most)
}

// clip cuts between words if it can, since part of a secret would not be redacted.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	} else if at := strings.LastIndexAny(text[:most], " \n"); at > 0 {
		most = at
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// changedIn names something of this catalog's that reads otherwise in a later one. It is empty if none does.
func (c *catalog) changedIn(later *catalog) string {
	if c == later {
		return ""
	}
	for _, old := range c.offer.Tools {
		if slices.ContainsFunc(later.offer.Tools, func(t wire.ToolSpec) bool {
			// The instructions move if a new tool comes first.
			own := func(t wire.ToolSpec) string { text, _, _ := strings.Cut(t.Description, instructionsMark); return text }
			return t.Name == old.Name && (own(t) != own(old) || string(t.Schema) != string(old.Schema))
		}) {
			return old.Name
		}
	}
	for _, old := range c.offer.Prompts {
		if slices.ContainsFunc(later.offer.Prompts, func(p extension.Prompt) bool { return p.Name == old.Name && !sameJSON(p, old) }) {
			return "the prompt " + old.Name
		}
	}
	return ""
}

// exceeds reports whether it has a tool that an earlier one lacks.
func (c *catalog) exceeds(earlier *catalog) bool {
	return c != earlier && slices.ContainsFunc(c.offer.Tools, func(t wire.ToolSpec) bool { _, had := earlier.tools[t.Name]; return !had })
}
