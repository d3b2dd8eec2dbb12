// Package phrase turns text into what an index holds. Every database gets the
// same terms, made of letters and digits alone, so no query is ever syntax. It is
// pure, and trusts no input. A change to its terms needs a migration that empties the indexes.
package phrase

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	maxTerm = 48
	// maxQuery is how many of a query's terms count.
	maxQuery = 32
)

// Terms returns the words of a text, and the parts of its identifiers, in one spelling and with repeats.
func Terms(text string) []string { return terms(text, false) }

// Query is Terms without repeats, and without the commonest English words unless there are no others.
func Query(text string) []string {
	var all, telling []string
	for _, term := range terms(text, true) {
		if len(all) == 4*maxQuery {
			break
		} else if slices.Contains(all, term) {
			continue
		}
		if all = append(all, term); !strings.Contains(common, " "+term+" ") {
			telling = append(telling, term)
		}
	}
	if telling == nil {
		telling = all
	}
	return telling[:min(len(telling), maxQuery)]
}

// common is spelled as stem leaves it.
const common = " a an and are as at be by can do doe for from how i in is it of on or that the thi to was we what when wher which who why with "

func terms(text string, asking bool) (out []string) {
	text = plain(text)
	out = make([]string, 0, len(text)/6)
	start, unspaced := -1, false
	flush := func(end int) {
		if start >= 0 && unspaced {
			out = pairs(out, text[start:end], asking)
		} else if start >= 0 {
			out = identifier(out, text[start:end])
		}
		start = -1
	}
	for at, char := range text {
		if !inWord(char) {
			flush(at)
		} else if kind := isUnspaced(char); start < 0 || kind != unspaced {
			flush(at)
			start, unspaced = at, kind
		}
	}
	flush(len(text))
	return out
}

func inWord(char rune) bool {
	if char < utf8.RuneSelf {
		return 'a' <= char|0x20 && char|0x20 <= 'z' || '0' <= char && char <= '9' || char == '_'
	}
	return unicode.In(char, unicode.L, unicode.M, unicode.Nd)
}

// isUnspaced reports whether a character's script does not set words apart from their neighbours or endings.
func isUnspaced(char rune) bool {
	return char >= 0xe00 && (char == 'ー' || unicode.In(char, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// plain gives a character one form, and takes off the accents that people leave out when they type.
func plain(text string) string {
	if !strings.ContainsFunc(text, func(char rune) bool { return char >= utf8.RuneSelf }) {
		return text
	}
	text = strings.Map(func(char rune) rune {
		if char == 'ς' {
			return 'σ'
		} else if char < 0x700 && unicode.Is(unicode.Mn, char) || char == '\u00ad' {
			return -1
		}
		return char
	}, norm.NFKD.String(strings.ToValidUTF8(text, " ")))
	return strings.ReplaceAll(norm.NFC.String(text), "ß", "ss")
}

// pairs adds each two neighbouring characters. An index has each character too, for a query that is only one.
func pairs(out []string, run string, asking bool) []string {
	before := -1
	for at, char := range run {
		end := at + utf8.RuneLen(char)
		if !asking || len(run) == end-at {
			out = append(out, run[at:end])
		}
		if before >= 0 {
			out = append(out, run[before:end])
		}
		before = at
	}
	return out
}

// identifier adds the parts of parseHTTPRequest2 or max_turns, and if there are several the whole.
func identifier(out []string, word string) []string {
	had, start, before := len(out), 0, '_'
	cut := func(at, next int) {
		if at > start {
			out = append(out, spell(word[start:at]))
		}
		start = next
	}
	for at, char := range word {
		switch {
		case char == '_':
			cut(at, at+1)
		case unicode.IsDigit(char) != unicode.IsDigit(before):
			cut(at, at)
		case unicode.IsUpper(char):
			// The s of IDs or URLsFor begins no word.
			rest := word[at+utf8.RuneLen(char):]
			next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(rest, "s"))
			if !unicode.IsUpper(before) || unicode.IsLower(next) {
				cut(at, at)
			}
		}
		before = char
	}
	if cut(len(word), 0); len(out) > had+1 {
		out = append(out, spell(strings.ReplaceAll(word, "_", "")))
	}
	return out
}

func spell(word string) string {
	if word = strings.ToLower(word); len(word) > maxTerm {
		return strings.ToValidUTF8(word[:maxTerm], "")
	}
	return stem(word)
}

// stem takes off the commonest English endings, so that retry, retries and retried meet.
func stem(word string) string {
	n := len(word)
	switch {
	case n < 4:
		return word
	case n > 4 && (strings.HasSuffix(word, "ies") || strings.HasSuffix(word, "ied")):
		return word[:n-3] + "y"
	case word[n-1] == 's' && word[n-2] != 's' && word[n-2] != 'u':
		word = word[:n-1]
	}
	for _, ending := range [...]string{"ing", "ed"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= 3 && strings.ContainsAny(rest, "aeiouy") {
			if n := len(rest); n > 3 && rest[n-1] == rest[n-2] && strings.IndexByte("bgmnprt", rest[n-1]) >= 0 {
				return rest[:n-1]
			}
			return rest
		}
	}
	if len(word) > 3 {
		return strings.TrimSuffix(word, "e")
	}
	return word
}
