package search

import (
	"context"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// sameAsRegexp checks the matcher against the plain expression run on every line.
func sameAsRegexp(t failer, pattern, content string) {
	m, err := compile(pattern)
	if err != nil {
		return
	}
	var got, want []int
	for start := range m.lines(context.Background(), []byte(content)) {
		got = append(got, start)
	}
	plain, start := regexp.MustCompile(pattern), 0
	for line := range strings.Lines(content) {
		if plain.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
			want = append(want, start)
		}
		start += len(line)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q in %q: lines at %v, want %v", pattern, content, got, want)
	}
}

func joined(pieces []string, least, most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), least, most), func(parts []string) string { return strings.Join(parts, "") })
}

func TestThePrefilterLosesNoMatch(t *testing.T) {
	letters := []string{"a", "b", "A", "ab", "k", "K", "\u212A", "s", "\u017F", "é", "É", "ς", "Σ", "世", "\uFFFD", ":"}
	atoms := append([]string{"(?i)", "(?-i)", "|", "a*", "b+", "(ab)?", "(a|ks)", "(?i:ab|é)+", "a{2}", "b{0,2}", "[aA]", "[ab]", ".", "^", "$", `\b`, `\r`}, letters...)
	content := joined(append([]string{"\n", "\n", "\r\n", "\xE9", strings.Repeat("aB:", 30)}, letters...), 100, 400)
	rapid.Check(t, func(t *rapid.T) {
		text := content.Draw(t, "content")
		for _, pattern := range rapid.SliceOfN(joined(atoms, 1, 5), 20, 20).Draw(t, "patterns") {
			sameAsRegexp(t, pattern, text)
			sameAsRegexp(t, "(?i)"+pattern, text)
		}
	})
}

func FuzzPrefilter(f *testing.F) {
	f.Add(`(?i)kiss|é+`, "\u212Ai\u017FS\r\nÉ\n")
	f.Add(`func \w+Context\(`, "func DialContext(\n")
	f.Add(`a\x{FFFD}\x{D800}?`, "a\xFF")
	f.Fuzz(func(t *testing.T, pattern, content string) { sameAsRegexp(t, pattern, content) })
}

func TestRequiredLiterals(t *testing.T) {
	for pattern, want := range map[string]string{
		`ErrDeadlineExceeded`: "[{ErrDeadlineExceeded false}]",
		`func \w+Context\(`:   "[{Context( false}]",
		`(?i)deprecated:`:     "[{deprecated: true}]",
		`x(TODO|FIXME)+`:      "[{TODO false} {FIXME false}]",
		`TODO|\d`:             "[]",
		`(TODO)*`:             "[]",
	} {
		tree, err := syntax.Parse(pattern, syntax.Perl)
		must(t, err)
		if got := fmt.Sprint(required(tree).anyOf); got != want {
			t.Errorf("%s needs %s, want %s", pattern, got, want)
		}
	}
}

func TestLinesAreNumberedAcrossBlocks(t *testing.T) {
	m, err := compile("^hit")
	must(t, err)
	s := newScanner(m)
	rapid.Check(t, func(t *rapid.T) {
		var content, want strings.Builder
		lengths := rapid.SliceOfN(rapid.OneOf(rapid.IntRange(0, 8), rapid.IntRange(blockSize-12, blockSize)), 1, 8).Draw(t, "lengths")
		for i, length := range lengths {
			content.WriteString(strings.Repeat("x", length) + "\nhit\r\n")
			fmt.Fprintf(&want, "f:%d:hit\n", 2*i+2)
		}
		if got := s.scan(context.Background(), strings.NewReader(content.String()), "f", 1000); string(got.lines) != want.String() {
			t.Fatalf("got %q", got.lines)
		}
	})
}
