package layout

import (
	"strings"
	"testing"

	"bulkhead/cmd/bulkhead/internal/theme"
)

func TestRows(t *testing.T) {
	join := func(rows []Line) string {
		var all []string
		for _, row := range rows {
			all = append(all, row.String())
		}
		return strings.Join(all, "|")
	}
	for _, c := range []struct{ text, wrapped, broken, clipped string }{
		{"", "", "", ""},
		{"one two  three", "one two|three", "one two | three", "one two…"},
		{"abcdefghij k", "abcdefgh|ij k", "abcdefgh|ij k", "abcdefg…"},
		{"a漢字漢字", "a漢字漢|字", "a漢字漢|字", "a漢字漢…"},
		{"abc👩‍👩‍👧", "abc|👩‍👩‍👧", "abc|👩‍👩‍👧", "abc…"},
		{"abcdefge\u0301", "abcdefge\u0301", "abcdefge\u0301", "abcdefge\u0301"},
		{"a\tb", "a   b", "a   b", "a   b"},
	} {
		first := min(1, len(c.text))
		l := Of(theme.Strong, c.text[:first]).Add(theme.Plain, c.text[first:])
		if w, b, clip := join(l.Wrap(8)), join(l.Break(8)), l.Clip(8).String(); w != c.wrapped || b != c.broken || clip != c.clipped {
			t.Errorf("%q: wrapped %q, broken %q, clipped %q", c.text, w, b, clip)
		}
	}
}
