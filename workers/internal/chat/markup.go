package chat

import (
	"strings"
	"unicode"
	"unicode/utf16"

	"bulkhead/workers/catalog/bots"
)

// entity marks a part of a Telegram message, in UTF-16 units.
type entity struct {
	Type   string `json:"type"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
}

// maxEntities is where Telegram begins to drop them.
const maxEntities = 100

// inert returns the entities that keep Telegram from finding its own. Even with no markup
// it makes mentions, links and commands of plain words, unless they lie in code.
func inert(text string, fixed bool) (entities []entity) {
	at := 0
	for rest := text; rest != ""; {
		end := strings.IndexAny(rest, " \n\t")
		if end < 0 {
			end = len(rest)
		}
		word := rest[:end]
		if live(word) {
			entities = append(entities, entity{"code", at, units(word)})
		}
		end = min(end+1, len(rest))
		at, rest = at+units(rest[:end]), rest[end:]
	}
	if fixed || len(entities) > maxEntities {
		return []entity{{"pre", 0, at}}
	}
	return entities
}

// live reports whether a word could become a mention, a tag, a command or an address.
func live(word string) bool {
	word = strings.TrimRightFunc(word, func(r rune) bool { return bots.Sign(r) || unicode.IsSpace(r) })
	return strings.ContainsAny(word, "@#$/.") || strings.Contains(strings.ToLower(word), "tg:")
}

func units(text string) (n int) {
	for _, r := range text {
		n += max(1, utf16.RuneLen(r))
	}
	return n
}

// verbatim is the Markdown that Discord shows as this very text. Nothing is special in a fence but the fence.
func verbatim(text string, fixed bool) string {
	const fence = "```"
	if fixed && !strings.Contains(text, fence) {
		return fence + "\n" + text + "\n" + fence
	}
	var out strings.Builder
	for _, r := range text {
		if bots.Sign(r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
