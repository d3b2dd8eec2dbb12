package chat

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/workers/catalog/bots"
)

// maxAnswer is the most bytes that are sent of one answer of the model's.
const maxAnswer = 64 << 10

// prose makes running text safe. Arabic and Hebrew stay as they are, but nothing else may set a direction.
func prose(text string) string {
	text = strings.ReplaceAll(show.Prose(text), "\t", "    ")
	return escape(text, func(r rune) bool { return unicode.Is(unicode.Bidi_Control, r) })
}

// exact makes text that reads in the order in which it runs, and that no service alters:
// Telegram turns a tab into a space, and drops three combining marks.
func exact(text string) string {
	return strings.ReplaceAll(escape(show.Exact(text), func(r rune) bool {
		properties, _ := bidi.LookupRune(r)
		class := properties.Class()
		return class == bidi.R || class == bidi.AL || class == bidi.AN || strings.ContainsRune("⇥\u030a\u0333\u033f", r)
	}), "\t", "⇥")
}

func escape(text string, needed func(rune) bool) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r <= unicode.MaxASCII || !needed(r):
			out.WriteRune(r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
	}
	return out.String()
}

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "\n[The rest is left out here. The session has all of it.]"
}

// split cuts text into parts that each fit the room, after a line or else a word in the second half if it can.
// It drops nothing, and more text changes only the last part.
func split(text string, service bots.Service, room int) (parts []string) {
	for text != "" {
		end, cost, line, word := len(text), 0, 0, 0
		for at, r := range text {
			if cost += service.Cost(r); cost > room {
				if end = at; line > 0 {
					end = line
				} else if word > 0 {
					end = word
				}
				break
			}
			if cost > room/2 && r == '\n' {
				line = at + 1
			} else if cost > room/2 && r == ' ' {
				word = at + 1
			}
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
	return parts
}
