package search

import (
	"context"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// sameAsRegexp checks the matcher against its expression run on every line.
func sameAsRegexp(t failer, pattern, content string) {
	m, err := compile(pattern)
	if err != nil {
		return
	}
	var got, want []int
	for start := range m.lines(context.Background(), []byte(content)) {
		got = append(got, start)
	}
	start := 0
	for line := range strings.Lines(content) {
		if m.re.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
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

func TestAPatternsRepeatsAreBounded(t *testing.T) {
	if _, err := compile(strings.Repeat("a{1000}", maxSteps/1000-1) + "a{998}"); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := compile(strings.Repeat("a{1000}", maxSteps/1000)); err == nil || !strings.Contains(err.Error(), "20000 steps") {
		t.Errorf("past the limit: %v", err)
	}
}

// fuse is a context that ends when it has been asked so many times.
type fuse struct {
	context.Context
	left int
}

func (f *fuse) Err() error {
	if f.left--; f.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestALongLineIsGivenUpInItsMiddle(t *testing.T) {
	m, err := compile("a$|b{1000}")
	if err != nil {
		t.Fatal(err)
	}
	line := []byte(strings.Repeat("a", briefWork/1000))
	if !m.match(t.Context(), line) {
		t.Error("it does not match with time to spare")
	}
	if ctx := (&fuse{t.Context(), 100}); m.match(ctx, line) || ctx.left < -10 {
		t.Errorf("it matched, or went on for %d more characters", -ctx.left)
	}
}

func TestAnAccentMatchesComposedOrNot(t *testing.T) {
	for pattern, want := range map[string]int{"caf\u00e9$": 2, "cafe\u0301$": 2, "(?i)CAF\u00c9+": 2, "cafe$": 1, "\u212a": 0} {
		m, err := compile(pattern)
		if err != nil {
			t.Fatal(err)
		}
		got := 0
		for range m.lines(t.Context(), []byte("caf\u00e9\ncafe\u0301\ncafe\nK\n")) {
			got++
		}
		if got != want {
			t.Errorf("%+q matches %d lines, want %d", pattern, got, want)
		}
	}
}
