package syntax

import (
	"strings"
	"testing"

	"bulkhead/cmd/bulkhead/internal/theme"
)

func TestLanguages(t *testing.T) {
	letters := map[theme.Role]string{theme.Keyword: "k", theme.Literal: "s", theme.Comment: "c", theme.Number: "n", theme.Name: "f", theme.Added: "a"}
	for _, c := range [][3]string{
		{"Go", "if f(1.5, \"a\\\"//\") { // c\n`a\nb` x.type", "k<if> f<f>(n<1.5>, s<\"a\\\"//\">) { c<// c>\ns<`a>\ns<b`> x.type"},
		{"src/main.rs", "fn f<'a>(c: &'a u8) 'x'", "k<fn> f<'a>(c: &'a u8) s<'x'>"},
		{"python title=x", "'''a\n#b''' #c\nNone", "s<'''a>\ns<#b'''> c<#c>\nn<None>"},
		{"sh", "echo ${#x} --if $y 'a\\' # c", "k<echo> f<$>{#x} --if f<$y> s<'a\\'> c<# c>"},
		{"json", `{"a": "b"}`, `{f<"a">: s<"b">}`},
		{"yaml", "run-on: it's Bob's", "f<run-on>: it's Bob's"},
		{"sql", "SELECT 1 -- c", "k<SELECT> n<1> c<-- c>"},
		{"html", `<a b="c">d</a>`, `<k<a> f<b>=s<"c">>d</k<a>>`},
		{"diff", "+a\n b", "a<+a>\n b"},
		{"unknown", "if 1", "if 1"},
	} {
		s, got := For(c[0]), ""
		for line := range strings.SplitSeq(c[1], "\n") {
			got += "\n"
			for _, span := range s.Line(line) {
				if letter := letters[span.Role]; letter != "" {
					span.Text = letter + "<" + span.Text + ">"
				}
				got += span.Text
			}
		}
		if got[1:] != c[2] {
			t.Errorf("%s: got %q, want %q", c[0], got[1:], c[2])
		}
	}
}

func FuzzTextIsKept(f *testing.F) {
	f.Add("x = \"a\\\n/* '\\' <b> 1.é-\n*/ '")
	f.Fuzz(func(t *testing.T, code string) {
		for i := range languages {
			s := Scanner{language: &languages[i]}
			for line := range strings.SplitSeq(code, "\n") {
				if got := s.Line(line).String(); got != line {
					t.Fatalf("%s made %q of %q", languages[i].names, got, line)
				}
			}
		}
	})
}
