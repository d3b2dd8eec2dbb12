package markdown

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/cmd/bulkhead/internal/golden"
	"bulkhead/cmd/bulkhead/internal/theme"
)

func sample(t testing.TB) string {
	text, err := os.ReadFile("testdata/answer.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestGolden(t *testing.T) {
	check := func(name string, look theme.Theme, width int) {
		lines := Render(sample(t), look, width)
		golden.Safe(t, lines, width)
		golden.Check(t, name, strings.Join(lines, "\n")+"\n")
		if saved := Render("\ufeff"+strings.ReplaceAll(sample(t), "\n", "\r\n"), look, width); !slices.Equal(saved, lines) {
			t.Errorf("%s differs with a BOM and CRLF", name)
		}
	}
	for _, width := range []int{40, 80, 200} {
		check(fmt.Sprint("answer-", width), theme.Theme{}, width)
	}
	check("answer-dark", theme.ForBackground(true), 80)
	check("answer-accessible", theme.Accessible(), 0)
}

func TestBlocks(t *testing.T) {
	for source, want := range map[string]string{
		"- a\nlazy\n\nb":              "• a\n  lazy\n\nb",
		"-\n- b":                      "• \n• b",
		"1. a\n  - b\n2. c":           "1. a\n   ◦ b\n2. c",
		"````\n```\n````\nx":          "```\n```\n```\nx",
		"- a\n  ```\n  b\nc":          "• a\n```\nb\n```\nc",
		"```\n\n  \tx\n\n":            "```\n\n    x\n\n```",
		"\n\n    x * y * z\n":         "    x * y * z",
		"#tag 2*3 a_b_c \\*":          "#tag 2*3 a_b_c *",
		"about ~5 or ~6":              "about ~5 or ~6",
		"a|b\n-|-\n1|2|3":             "a   b\n──  ─────\n1   2 | 3",
		"[a](a) [b][1]\n\n[1]: http:": "a [b][1]\n\n[1]: http:",
		"a&#10;b&#13;&#7;":            `a\nb\r\x07`,
		"[x](http://a&#x202e;b)":      `x (http://a\u202eb)`,
		"<!-- unseen -->":             "<!-- unseen -->",
	} {
		if got := strings.Join(Render(source, theme.Theme{}, 40), "\n"); got != want {
			t.Errorf("%q gave %q, want %q", source, got, want)
		}
	}
}

func streamed(t testing.TB, text string, look theme.Theme, width int, size func() int) (lines []string) {
	s := New(look, width)
	for text != "" {
		n := min(size(), len(text))
		lines, text = append(lines, s.Write(text[:n])...), text[n:]
		golden.Safe(t, s.Tail(), width)
	}
	return append(lines, s.Close()...)
}

func TestAnySplitGivesTheSameLines(t *testing.T) {
	parts := append(golden.Hostile(), "\n", "\n", "\n\n", "- ", "1. ", "> ", "  ", "```go\n", "```\n", "**", "*", "`", "# ", "a|b\n-|-\n", "|", "===",
		"[a](b)", "&#27;", "&#x202e;", "word ", "/*", `"`, "- [x] ", strings.Repeat("long ", 450), strings.Repeat("語", 700))
	rapid.Check(t, func(r *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 5, 40).Draw(r, "text"), "")
		width, look := rapid.IntRange(4, 100).Draw(r, "width"), theme.ForBackground(true)
		whole := Render(text, look, width)
		golden.Safe(t, whole, width)
		if got := streamed(t, text, look, width, func() int { return rapid.IntRange(1, 1+len(text)/8).Draw(r, "size") }); !slices.Equal(got, whole) {
			r.Fatalf("in pieces %q, whole %q", got, whole)
		}
	})
}

// The work for each piece is bounded if what is held back is.
func TestLongBlocksBecomeFinalAsTheyCome(t *testing.T) {
	for name, c := range map[string]struct{ start, piece string }{
		"code": {"```go\n", "x := 1\n"}, "list": {"", "- x\n"}, "paragraph": {"", "x\n"}, "open emphasis": {"**", "x\n"}, "quote": {"", "> x\n"},
		"table": {"a|b\n-|-\n", "x|y\n"}, "one line": {"", "x yyyy "}, "one word": {"", "xyyyyy"}, "one line of code": {"```\n", "x yyyy "},
	} {
		const pieces = 1500
		s := New(theme.Theme{}, 100)
		lines := s.Write(c.start)
		for i := range pieces {
			if lines = append(lines, s.Write(c.piece)...); i%7 == 0 && len(s.Tail()) > 23 {
				t.Fatalf("%s: %d lines are live", name, len(s.Tail()))
			}
		}
		all := strings.Join(append(lines, s.Close()...), "\n")
		if strings.Count(all, "x") != pieces || name == "one line" && !slices.Equal(strings.Fields(all), strings.Fields(strings.Repeat(c.piece, pieces))) {
			t.Errorf("%s: text was lost or repeated", name)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(sample(f), uint8(36), uint8(200))
	f.Add(strings.Join(golden.Hostile(), "*"), uint8(0), uint8(0))
	f.Fuzz(func(t *testing.T, text string, extra, size uint8) {
		for _, look := range []theme.Theme{theme.ForBackground(false), theme.Accessible()} {
			width := 4 + int(extra)
			whole := Render(text, look, width)
			golden.Safe(t, whole, width)
			if got := streamed(t, text, look, width, func() int { return 1 + int(size) + len(text)/50 }); !slices.Equal(got, whole) {
				t.Fatalf("in pieces %q, whole %q", got, whole)
			}
		}
	})
}

func BenchmarkRender(b *testing.B) {
	for name, unit := range map[string]string{"answer": sample(b) + "\n", "line": "some *words* ", "brackets": "[*a_", "nested": "> - "} {
		for _, size := range []int{100_000, 1_000_000} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprint(name, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Render(text, theme.ForBackground(true), 100)
				}
			})
		}
	}
}

func TestNoWordIsLostWhereALongLineIsCut(t *testing.T) {
	for _, start := range []string{"", "- ", "# ", "> ", "    ", "```\n", "a|b\n-|-\nc|"} {
		for pad := range 12 {
			text := start + strings.Repeat("y", pad) + strings.Repeat("x"+strings.Repeat(" ", 9), 500)
			if got := strings.Count(strings.Join(Render(text, theme.Theme{}, 60), ""), "x"); got != 500 {
				t.Errorf("after %q and %d: %d words of 500", start, pad, got)
			}
		}
	}
}
