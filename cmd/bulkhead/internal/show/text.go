// Package show turns the supervisor's events and reports into text for a
// terminal. It does no I/O. Whatever it is given may come from a model, a file
// or a command, so the only control sequences in what it returns are its own colours.
package show

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Prose makes running text safe. It keeps line ends, tabs, and the joiners and
// marks that scripts and emoji need.
func Prose(text string) string {
	return escape(strings.ReplaceAll(text, "\r\n", "\n"), acts)
}

// Exact makes text safe and leaves nothing in it unseen but line ends and tabs.
func Exact(text string) string { return escape(text, unseen) }

// Line is Exact for what must stay on one line.
func Line(text string) string {
	return escape(text, func(r rune) bool { return r == '\n' || r == '\t' || unseen(r) })
}

// acts reports whether r moves the cursor, starts a sequence or reorders text.
func acts(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' ||
		'\u2028' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

// unseen reports whether r acts, is invisible, or passes for a space.
func unseen(r rune) bool {
	const brailleBlank = '\u2800'
	return acts(r) || r > unicode.MaxASCII && (!unicode.IsPrint(r) || r == brailleBlank ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point))
}

func escape(text string, needed func(rune) bool) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case !needed(r):
			out.WriteString(text[:size])
		case r == '\n', r == '\r', r == '\t':
			out.WriteString(strings.Trim(fmt.Sprintf("%q", r), "'"))
		case r <= unicode.MaxASCII:
			fmt.Fprintf(&out, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
		text = text[size:]
	}
	return out.String()
}

// JSON encodes value as one line, or indented. Characters that a terminal would
// act on are written as escapes, which changes nothing for a JSON reader.
func JSON[T any](value T, indent string) (string, error) {
	var raw bytes.Buffer
	encoder := json.NewEncoder(&raw)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	var out strings.Builder
	for _, r := range raw.String() {
		if !unseen(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String(), nil
}

// Clip shortens safe text to at most width cells.
func Clip(text string, width int) string {
	if cells(text) <= width {
		return text
	}
	used := 1
	for at, r := range text {
		if used += cellsOf(r); used > width {
			return text[:at] + "…"
		}
	}
	return text
}

func cells(text string) (count int) {
	for _, r := range text {
		count += cellsOf(r)
	}
	return count
}

// cellsOf errs on the wide side, which needs no table.
func cellsOf(r rune) int {
	switch {
	case r == '\t':
		return 8
	case r < 0x1100, r == '…':
		return 1
	}
	return 2
}
