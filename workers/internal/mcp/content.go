package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	official "github.com/modelcontextprotocol/go-sdk/mcp"

	"bulkhead/workers/internal/picture"
	"bulkhead/workers/sdk/wire"
)

// maxText is far over what the supervisor keeps, which it cuts after redacting. The others are its limits.
const maxText, maxImages, maxImageBytes = 1 << 20, 8, 8 << 20

// rendering is a server's content, as a model can take it.
type rendering struct {
	lines, images []string
	imageBytes    int
	failed        bool
	// textOnly is for a prompt.
	textOnly bool
}

func (r *rendering) line(text string) { r.lines = append(r.lines, text) }

func (r *rendering) answer(a *official.CallToolResult) {
	r.failed = a.IsError
	for _, content := range a.Content {
		r.content(content)
	}
	// Most servers repeat it as text, in a form of their own.
	if a.StructuredContent != nil && !repeated(a.StructuredContent, r.lines) {
		var encoded strings.Builder
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(a.StructuredContent)                   // it was decoded from JSON
		if len(r.images) == 0 || encoded.Len() < r.imageBytes/2 { // or it is the images again
			r.line(strings.TrimSpace(encoded.String()))
		}
	}
}

// repeated reports whether one of the texts is the value, or its only field.
func repeated(value any, texts []string) bool {
	forms := []string{canonical(value)}
	if fields := as[object](value); len(fields) == 1 {
		for _, only := range fields {
			forms = append(forms, canonical(only))
		}
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		var decoded any
		return slices.Contains(forms, canonical(text)) || json.Unmarshal([]byte(text), &decoded) == nil && slices.Contains(forms, canonical(decoded))
	})
}

func (r *rendering) content(content official.Content) {
	switch c := content.(type) {
	case *official.TextContent:
		r.line(c.Text)
	case *official.ImageContent:
		r.image(c.Data)
	case *official.AudioContent:
		r.line(fmt.Sprintf("[%d bytes of audio are left out]", len(c.Data)))
	case *official.ResourceLink:
		r.line("[resource] " + listed(c.URI, c.Name, c.MIMEType, c.Description))
	case *official.EmbeddedResource:
		r.resource(c.Resource)
	default:
		r.line("[content of an unknown kind is left out]")
	}
}

// image goes by what the bytes are, and not by what the server calls them.
func (r *rendering) image(data []byte) {
	url, err := picture.URL(data)
	if r.textOnly {
		err = errors.New("a prompt can have only text")
	} else if err == nil && (len(r.images) == maxImages || r.imageBytes+len(url) > maxImageBytes) {
		err = fmt.Errorf("one result can have %d, of %d MiB in all", maxImages, maxImageBytes>>20)
	}
	if err != nil {
		r.line(fmt.Sprintf("[an image is left out: %v]", err))
		return
	}
	r.images, r.imageBytes = append(r.images, url), r.imageBytes+len(url)
	r.line(fmt.Sprintf("[image %d]", len(r.images)))
}

func (r *rendering) resource(c *official.ResourceContents) {
	if c == nil {
		return
	}
	r.line("[resource] " + listed(c.URI, "", c.MIMEType, ""))
	switch {
	case len(c.Blob) == 0:
		r.line(c.Text)
	case picture.Type(c.Blob) != "":
		r.image(c.Blob)
	case utf8.Valid(c.Blob) && !slices.Contains(c.Blob, 0):
		r.line(string(c.Blob))
	default:
		r.line(fmt.Sprintf("[%d bytes that are not text are left out]", len(c.Blob)))
	}
}

func listed(details ...string) string {
	return strings.Join(strings.Fields(clip(strings.Join(slices.DeleteFunc(details, func(d string) bool { return d == "" }), " | "), 3000)), " ")
}

func (r *rendering) result() wire.Result {
	text := strings.Join(r.lines, "\n")
	if len(text) > maxText {
		text = fmt.Sprintf("%s\n[%d bytes are left out]\n%s", text[:maxText/2], len(text)-maxText, text[len(text)-maxText/2:])
	}
	return wire.Result{Text: cmp.Or(text, "(no content)"), IsError: r.failed, Images: r.images}
}

// promptText makes one message of a prompt's, and names the speakers if there are two.
func promptText(messages []*official.PromptMessage) (string, error) {
	messages = slices.DeleteFunc(messages, func(m *official.PromptMessage) bool { return m == nil })
	dialogue := slices.ContainsFunc(messages, func(m *official.PromptMessage) bool { return m.Role == "assistant" })
	var parts []string
	for _, m := range messages {
		r := rendering{textOnly: true}
		if dialogue {
			r.line(fmt.Sprintf("[%.20s]", m.Role))
		}
		r.content(m.Content)
		parts = append(parts, strings.Join(r.lines, "\n"))
	}
	text := strings.Join(parts, "\n\n")
	if len(text) > maxText {
		return "", plain{fmt.Errorf("gave a prompt of over %d MiB", maxText>>20)}
	}
	return visible(text, maxText), nil
}

func listResources(ctx context.Context, session *official.ClientSession, written json.RawMessage, out *rendering) error {
	var args struct{ Cursor string }
	if json.Unmarshal(written, &args) != nil {
		return plain{errors.New("takes a cursor that is text")}
	}
	page, err := session.ListResources(ctx, &official.ListResourcesParams{Cursor: args.Cursor})
	if err != nil {
		return err
	}
	for _, r := range page.Resources {
		if r != nil {
			out.line(listed(r.URI, r.Name, r.MIMEType, r.Description))
		}
	}
	if args.Cursor == "" {
		templates, _ := pages(func(cursor string) ([]*official.ResourceTemplate, string, error) { // a server need not have any
			page, err := session.ListResourceTemplates(ctx, &official.ListResourceTemplatesParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			return page.ResourceTemplates, page.NextCursor, nil
		})
		for _, t := range templates {
			out.line("[template] " + listed(t.URITemplate, t.Name, t.MIMEType, t.Description))
		}
	}
	if page.NextCursor != "" {
		out.line(fmt.Sprintf("[There are more, with the cursor %q.]", page.NextCursor))
	}
	return nil
}

func readResource(ctx context.Context, session *official.ClientSession, written json.RawMessage, out *rendering) error {
	var args struct{ URI string }
	if json.Unmarshal(written, &args) != nil || args.URI == "" {
		return plain{errors.New("needs the uri of a resource")}
	}
	read, err := session.ReadResource(ctx, &official.ReadResourceParams{URI: args.URI})
	if err != nil {
		return err
	}
	for _, contents := range read.Contents {
		out.resource(contents)
	}
	return nil
}
