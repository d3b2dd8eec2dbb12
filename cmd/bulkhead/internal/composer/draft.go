package composer

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"bulkhead/cmd/bulkhead/internal/edit"
	"bulkhead/supervisor/api"
)

const (
	// A paste past either of these is folded.
	maxPasteLines, maxPasteBytes = 10, 1000
	// Text from the editor or the history is folded past this, which keeps each key quick.
	maxUnfolded = 16 << 10
	// In the buffer a fold is one private-use rune, so every key treats it as one character.
	firstFold = 0x100000
	maxFolds  = utf8.MaxRune - firstFold
)

var errTooLong = fmt.Errorf("a prompt holds at most %d MiB\nPut the text in a file, and name it with @.", api.MaxPrompt>>20)

// draft is what is being written.
type draft struct {
	buffer edit.Buffer
	folds  []fold
	pastes int
	// foreign has each piece that the user did not type.
	foreign []string
}

// A fold stands for text, or for an image.
type fold struct {
	name, text string
	image      []byte
}

func (f fold) label() string { return "[" + f.name + "]" }

// sent is what stands for the fold in a prompt.
func (f fold) sent() string {
	if f.image != nil {
		return f.label()
	}
	return f.text
}

func isFold(r rune) bool { return r >= firstFold }

func (d *draft) add(f fold) string {
	d.folds = append(d.folds, f)
	return string(rune(firstFold + len(d.folds) - 1))
}

// pack folds text that is long, or that has a rune which would pass for a fold.
func (d *draft) pack(text string, long bool) string {
	if !long && !strings.ContainsFunc(text, isFold) {
		return text
	}
	size := fmt.Sprintf("%d characters", utf8.RuneCountInString(text))
	if lines := countLines(text); lines > 1 {
		size = fmt.Sprintf("%d lines", lines)
	}
	d.pastes++
	return d.add(fold{name: fmt.Sprintf("Paste %d: %s", d.pastes, size), text: text})
}

func countLines(text string) int { return 1 + strings.Count(strings.TrimSuffix(text, "\n"), "\n") }

// repack is the reverse of unfold: it finds the images' labels again, and leaves the first bytes unfolded.
func (d *draft) repack(text string, lead int, images []fold) string {
	packed, text := text[:lead], text[lead:]
	for {
		at, next := len(text), -1
		for i, image := range images {
			if found := strings.Index(text[:at], image.label()); found >= 0 {
				at, next = found, i
			}
		}
		if packed += d.pack(text[:at], at > maxUnfolded); next < 0 {
			return packed
		}
		packed, text = packed+d.add(images[next]), text[at+len(images[next].label()):]
	}
}

// pieces calls plain and folded for each part of the buffer, in order.
func (d *draft) pieces(plain func(string), folded func(fold)) {
	text := d.buffer.Text()
	for at := strings.IndexFunc(text, isFold); at >= 0; at = strings.IndexFunc(text, isFold) {
		r, size := utf8.DecodeRuneInString(text[at:])
		plain(text[:at])
		if n := int(r - firstFold); n < len(d.folds) {
			folded(d.folds[n])
		} else {
			plain(text[at : at+size]) // made of stray bytes that met
		}
		text = text[at+size:]
	}
	plain(text)
}

func (d *draft) unfold(as func(fold) string) string {
	var out strings.Builder
	d.pieces(func(text string) { out.WriteString(text) }, func(f fold) { out.WriteString(as(f)) })
	return out.String()
}

func (d *draft) size() (n int) {
	d.pieces(func(text string) { n += len(text) }, func(f fold) { n += len(f.sent()) })
	return n
}

func (d *draft) images() (images []fold) {
	d.pieces(func(string) {}, func(f fold) {
		if f.image != nil && !slices.ContainsFunc(images, func(seen fold) bool { return seen.name == f.name }) {
			images = append(images, f)
		}
	})
	return images
}

// insert puts text that the user did not type at the cursor, whole or not at all.
func (m *Model) insert(text string) {
	if len(text) <= 2*api.MaxPrompt {
		text = unixLines(text)
	}
	if m.size()+len(text) > api.MaxPrompt || len(m.folds) >= maxFolds {
		m.tell(fmt.Errorf("nothing was pasted: %w", errTooLong))
		return
	}
	m.foreign = append(m.foreign, text)
	m.put(m.pack(text, len(text) > maxPasteBytes || countLines(text) > maxPasteLines))
}

func (m *Model) put(packed string) {
	m.buffer.Replace(m.buffer.Cursor(), m.buffer.Cursor(), packed, false)
}

// unixLines undoes what terminals and Windows do to line ends.
func unixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
