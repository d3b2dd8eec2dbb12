package text

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const unknown = "\uFFFD"

var errUnknownBytes = errors.New("the new text has U+FFFD where the file has bytes that are not UTF-8, and it is not clear which byte each stands for\nChange one line at a time, or a piece of text that leaves those characters out.")

// A regexp takes an invalid byte for U+FFFD, so these find the same in a body and in its View.
var (
	unknownChar = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x{FFFD}`) })
	unknownWord = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[\pL\pN]*\x{FFFD}[\pL\pN\x{FFFD}]*`)
	})
)

func hasUnknown(s string) bool { return strings.ContainsRune(s, utf8.RuneError) }

// spellings has the bytes of each line and word that is shown with U+FFFD, by its View. They are empty where two look the same.
type spellings map[string]string

// anyChar is the key for U+FFFD wherever it stands. No line or word has it.
const anyChar = "\n"

func spellingsIn(body string) func() spellings {
	return sync.OnceValue(func() spellings {
		all := spellings{}
		add := func(shown, saved string) {
			if other, seen := all[shown]; seen && other != saved {
				saved = ""
			}
			all[shown] = saved
		}
		for line := range strings.Lines(body) {
			if !hasUnknown(line) {
				continue
			}
			for _, saved := range append(unknownWord().FindAllString(line, -1), strings.TrimSpace(line)) {
				add(Valid(saved), saved)
			}
			for _, saved := range unknownChar().FindAllString(line, -1) {
				add(anyChar, saved)
			}
		}
		return all
	})
}

// spell gives a line its bytes, if the line or each of its words has only one spelling.
func (s spellings) spell(line string) (_ string, sure bool) {
	if shown := strings.TrimSpace(line); s[shown] != "" {
		return strings.Replace(line, shown, s[shown], 1), true
	} else if len(s) == 0 { // the file has no such byte, so U+FFFD is meant
		return line, true
	} else if s[anyChar] != "" {
		return strings.ReplaceAll(line, unknown, s[anyChar]), true
	}
	sure = true
	line = unknownWord().ReplaceAllStringFunc(line, func(word string) string {
		sure = sure && s[word] != ""
		return s[word]
	})
	return line, sure
}

// restoreBytes puts invalid bytes back where fresh, which replaces some lines, has U+FFFD for them.
func restoreBytes(old []string, fresh string, known func() spellings) (string, error) {
	if !hasUnknown(fresh) {
		return fresh, nil
	}
	all := lines(fresh)
	plain := func(line string) bool { return !hasUnknown(line) }
	old = slices.DeleteFunc(slices.Clone(old), plain)
	oneForOne := len(old) == 1 && len(slices.DeleteFunc(slices.Clone(all), plain)) == 1
	for i, line := range all {
		if plain(line) {
			continue
		}
		spelled, sure := known().spell(line)
		if !sure && oneForOne {
			spelled, sure = asChanged(old[0], line)
		}
		if !sure {
			return "", errUnknownBytes
		}
		all[i] = spelled
	}
	return strings.Join(all, ""), nil
}

// asChanged spells a line as the one that it was changed from: by its words, or by their places if they have kept their shape.
func asChanged(old, line string) (string, bool) {
	if spelled, sure := spellingsIn(old)().spell(line); sure {
		return spelled, true
	}
	if !slices.EqualFunc(unknownWord().FindAllString(Valid(old), -1), unknownWord().FindAllString(line, -1), func(was, is string) bool {
		return strings.Count(was, unknown) == strings.Count(is, unknown)
	}) {
		return "", false
	}
	parts := strings.Split(line, unknown)
	for i, saved := range unknownChar().FindAllString(old, -1) {
		parts[i] += saved
	}
	return strings.Join(parts, ""), true
}
