package golden

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Safe checks that lines hold no control sequence but colours, none of which hides
// text or outlasts its line, and that each fits in width cells however they are counted.
func Safe(t testing.TB, lines []string, width int) {
	t.Helper()
	for _, line := range lines {
		bare := painted.ReplaceAllString(line, "$1")
		if !utf8.ValidString(bare) || strings.ContainsFunc(bare, func(r rune) bool {
			return unicode.IsControl(r) || '\u2028' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
		}) {
			t.Fatalf("%q would act on a terminal", line)
		}
		if cells := max(ansi.StringWidth(bare), ansi.StringWidthWc(bare)); width > 0 && cells > width {
			t.Fatalf("%q takes %d cells of %d", line, cells, width)
		}
	}
}

var painted = regexp.MustCompile(`\x1b\[(?:;?(?:[123479]|3[1-6]|[34]8;5;\d+))+m([^\x1b]*)\x1b\[m`)

// Hostile is text that a terminal would act on, or that is hard to measure.
func Hostile() []string {
	return []string{"\x1b[2J", "\x1b[8m", "\x1b]52;c;eA==\a", "\u009b31m", "\x9b", "\u202e", "\u2066", "\r", "\r\n", "\b", "\x00", "\t", "\xe2\x80",
		"漢字", "👩‍👩‍👧", "❤", "\ufe0f", "🇯🇵", "e\u0301", "\u200b", "👍🏽", "कि"}
}
