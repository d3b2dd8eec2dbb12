package composer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/google/shlex"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/workers/sdk/plain"
)

// maxImage is what a worker takes: 5 MiB as base64.
const maxImage = 5 << 20 / 4 * 3

// A fetch is one look at the clipboard or at dropped files. It has a field so that two never share an address.
type fetch struct{ what string }

// fetched has images and mentions, or else text to paste.
type fetched struct {
	of       *fetch
	images   []fold
	mentions []string
	text     string
	err      error
}

func namesImage(path string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(path)))
}

func isImage(data []byte) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(data))
}

func readImage(path string) ([]byte, error) {
	data, err := plain.ReadFile(path, maxImage)
	if err == nil && !isImage(data) {
		return nil, errors.New("it is not a PNG, JPEG, GIF or WebP image")
	}
	return data, err
}

// dropped reads a paste that holds only the paths of images, in the forms in which terminals give them.
func dropped(text string) []string {
	if text = strings.TrimSpace(text); len(text) > 8<<10 || !namesImage(strings.TrimRight(text, `'"`)) {
		return nil
	}
	words, _ := shlex.Split(text) // a stray quote leaves the other form to try
	for _, paths := range [][]string{words, strings.Split(unixLines(text), "\n")} {
		for i, path := range paths {
			if link, err := url.Parse(path); err == nil && link.Scheme == "file" && (link.Host == "" || link.Host == "localhost") {
				paths[i] = link.Path
			}
		}
		if len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool {
			return !namesImage(path) || !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/")
		}) {
			return paths
		}
	}
	return nil
}

func (m *Model) paste(text string) tea.Cmd {
	paths, workspace := dropped(text), m.workspace
	if paths == nil || workspace == "" || m.marked() != Prompt {
		m.insert(text)
		return nil
	}
	return m.fetch("the image", func() (f fetched) {
		for _, path := range paths {
			if path = filepath.Clean(desktop.Expand(path)); desktop.Inside(workspace, path) {
				f.mentions = append(f.mentions, spell(strings.TrimPrefix(path, workspace+string(filepath.Separator))))
				continue
			}
			image, err := readImage(path)
			if errors.Is(err, fs.ErrNotExist) {
				return fetched{text: text}
			} else if err != nil {
				return fetched{text: text, err: fmt.Errorf("%s is not attached: %w", filepath.Base(path), err)}
			}
			f.images = append(f.images, fold{name: filepath.Base(path), image: image})
		}
		return f
	})
}

func (m *Model) fetchClipboard() tea.Cmd {
	workspace := m.workspace
	if workspace == "" {
		m.tell(errNotOpen)
		return nil
	}
	return m.fetch("the clipboard", func() fetched {
		switch data, err := desktop.Paste(context.Background(), workspace, maxImage); {
		case err != nil:
			return fetched{err: err}
		case isImage(data):
			return fetched{images: []fold{{name: "clipboard", image: data}}}
		case slices.Contains(data, 0):
			return fetched{err: errors.New("the clipboard holds neither text nor a PNG, JPEG, GIF or WebP image")}
		default:
			return fetched{text: string(data)}
		}
	})
}

func (m *Model) fetch(what string, get func() fetched) tea.Cmd {
	this := &fetch{what}
	m.waiting = this
	return func() tea.Msg {
		f := get()
		f.of = this
		return f
	}
}

func (m *Model) take(f fetched) {
	defer m.hush()
	m.tell(f.err)
	if f.text != "" {
		m.insert(f.text)
		return
	}
	parts := f.mentions
	for _, image := range f.images {
		m.imagesAdded++
		image.name = fmt.Sprintf("Image %d: %s", m.imagesAdded, image.name)
		parts = append(parts, m.add(image))
	}
	if len(parts) == 0 {
		return
	}
	at := m.buffer.Cursor()
	before := strings.TrimSuffix(m.buffer.Text()[:at], "@")
	if before != "" && !strings.HasSuffix(before, " ") && !strings.HasSuffix(before, "\n") {
		parts[0] = " " + parts[0]
	}
	m.buffer.Replace(len(before), at, strings.Join(parts, " ")+" ", false)
}
