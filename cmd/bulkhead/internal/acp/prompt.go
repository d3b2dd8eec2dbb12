package acp

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"path/filepath"
	"strings"
	"unicode/utf8"

	proto "github.com/coder/acp-go-sdk"

	"bulkhead/supervisor/api"
)

// said is a prompt as the supervisor takes it.
type said struct {
	// text names each resource where it stood, and typed is the user's own words alone.
	text, typed string
	attached    []api.Attachment
}

// readPrompt opens no file: a worker reads those that are linked, within its walls.
// With relative set, the editor's folder cwd stands for the workspace.
func readPrompt(blocks []proto.ContentBlock, cwd string, relative bool) (p said, err error) {
	var text, typed strings.Builder
	name := func(uri string) (path, shown string) {
		u, err := url.Parse(uri)
		if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" || u.Path == "" {
			return "", uri
		}
		path = filepath.FromSlash(u.Path)
		if rest, err := filepath.Rel(cwd, path); relative && err == nil && filepath.IsLocal(rest) {
			path = rest
		}
		return path, strings.TrimSuffix(path+"#"+u.Fragment, "#")
	}
	mention := func(shown string) {
		if so := text.String(); so != "" && strings.TrimRight(so, " \t\n") == so {
			text.WriteString(" ")
		}
		text.WriteString("@" + shown)
	}
	for i, b := range blocks {
		var one api.Attachment
		switch {
		case b.Text != nil:
			if i > 0 && text.Len() > 0 && b.Text.Text != "" && !strings.ContainsAny(b.Text.Text[:1], " \t\r\n.,;:?!)") {
				text.WriteString("\n")
			}
			text.WriteString(b.Text.Text)
			typed.WriteString(b.Text.Text)
			continue
		case b.ResourceLink != nil:
			path, shown := name(b.ResourceLink.Uri)
			if mention(shown); path == "" {
				continue
			}
			// Editors link the open file unasked. If it is out of bounds, the model has only its name, and must ask.
			one = api.Attachment{Path: path, Optional: true}
		case b.Image != nil:
			one, err = decode("image", "image/", b.Image.Data)
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			given := b.Resource.Resource.TextResourceContents
			_, shown := name(given.Uri)
			mention(shown)
			one = api.Attachment{Name: shown, Text: given.Text}
		case b.Resource != nil && b.Resource.Resource.BlobResourceContents != nil:
			given := b.Resource.Resource.BlobResourceContents
			_, shown := name(given.Uri)
			mention(shown)
			one, err = decode(shown, *cmp.Or(given.MimeType, new("")), given.Blob)
		default:
			err = fault(codeParams, "a prompt takes text, images and resources, and nothing else")
		}
		if err != nil {
			return p, err
		}
		p.attached = append(p.attached, one)
	}
	if p.text, p.typed = text.String(), typed.String(); strings.TrimSpace(p.text) != "" {
		return p, nil
	} else if p.attached == nil {
		return p, fault(codeParams, "the prompt is empty")
	}
	p.text = "See what is attached."
	return p, nil
}

// decode takes what is not text for an image, which the inspector checks.
func decode(name, mediaType, encoded string) (api.Attachment, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	switch {
	case err != nil || len(data) == 0:
		return api.Attachment{}, fault(codeParams, "cannot attach %.200s: it is empty, or not base64", name)
	case !strings.HasPrefix(strings.ToLower(mediaType), "image/") && utf8.Valid(data):
		return api.Attachment{Name: name, Text: string(data)}, nil
	}
	return api.Attachment{Name: name, Image: data}, nil
}
