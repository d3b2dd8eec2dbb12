package text

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func bodies(most int, extra ...string) *rapid.Generator[string] {
	pieces := append([]string{"a", "b", "oak", "é", " ", "\t", "\n", "\n", "\r\n"}, extra...)
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, most), func(parts []string) string { return strings.Join(parts, "") })
}

func TestReplaceIsPlainReplacementAsTheModelSeesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		head, tail := bodies(20, "\xE9").Draw(t, "head"), bodies(20, "\xE9").Draw(t, "tail")
		old, fresh := "<"+bodies(10, "\xE9").Draw(t, "old")+">", bodies(10).Draw(t, "fresh")
		done, err := Replace(head+old+tail, View(old), View(fresh), false, 1<<20)
		if err != nil {
			t.Fatal(err)
		}
		middle, keptHead := strings.CutPrefix(done.Body, head)
		middle, keptTail := strings.CutSuffix(middle, tail)
		if !keptHead || !keptTail || View(middle) != View(fresh) {
			t.Fatalf("got %q", done.Body)
		}
	})
}

func TestOverwritingWithWhatWasReadChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body := bodies(40, "\xE9", "\xE0", "\uFFFD").Draw(t, "body")
		if got, err := Overwrite(body, View(body)); err != nil || got != body {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestEncodeUndoesDecode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body := "x" + bodies(20, "😀", "\uFEFF").Draw(t, "body")
		encoding := rapid.SampledFrom([]Encoding{Plain, UTF8BOM, UTF16LE, UTF16BE}).Draw(t, "encoding")
		raw, _ := encoding.Encode(body)
		if got, found, err := Decode(raw); err != nil || got != body || found != encoding {
			t.Fatalf("got %q, %q, %v", got, found, err)
		}
	})
}

// patch applies a unified diff strictly: every number and every line of context must be right.
func patch(t *rapid.T, before, diff string) string {
	old := lines(before)
	var out []string
	at := 0
	for _, line := range lines(strings.ReplaceAll(diff, "\n\\ No newline at end of file\n", "\x00\n")) {
		content := strings.TrimSuffix(line[1:], "\x00\n")
		switch line[0] {
		case '@':
			var from, n, to, m int
			if _, err := fmt.Sscanf(line, "@@ -%d,%d +%d,%d @@", &from, &n, &to, &m); err != nil {
				t.Fatal(err)
			}
			from, to = from-min(n, 1), to-min(m, 1)
			if out, at = append(out, old[at:from]...), from; len(out) != to {
				t.Fatalf("wrong place in %q", line)
			}
		case '+':
			out = append(out, content)
		default:
			if old[at] != content {
				t.Fatalf("line %d is not %q", at+1, content)
			}
			if at++; line[0] == ' ' {
				out = append(out, content)
			}
		}
	}
	return strings.Join(append(out, old[at:]...), "")
}

func TestADiffTurnsBeforeIntoAfter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := "\n", "\n"
		for range 3 {
			same := strings.Repeat(bodies(30).Draw(t, "same"), 3)
			before += same + bodies(20).Draw(t, "before")
			after += same + bodies(20).Draw(t, "after")
		}
		if got := patch(t, before, Compare(before, after).Unified(1<<20)); got != after {
			t.Fatalf("got %q", got)
		}
	})
}

func TestManyScatteredChangesGiveATightDiff(t *testing.T) {
	var before, after strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&before, "func f%d() {\n\told()\n}\n", i)
		fmt.Fprintf(&after, "func f%d() {\n\tfresh()\n}\n", i)
	}
	if d := Compare(before.String(), after.String()); d.Added != 5000 || d.Removed != 5000 {
		t.Errorf("+%d -%d", d.Added, d.Removed)
	}
}

func TestADiffShowsAChangeOfLineEndings(t *testing.T) {
	if got := Compare("a\n", "a\r\n").Unified(100); got != "@@ -1,1 +1,1 @@\n-a\n+a\r\n" {
		t.Errorf("got %q", got)
	}
}

func FuzzReplace(f *testing.F) {
	f.Add("oak\r\nelm\r\n", "oak\nelm", "oak\nash\nelm", false)
	f.Add("\tif {\n\t\tgo()\xE9 \n", "  if {\n    go()\uFFFD", " x\n      y\uFFFD", true)
	f.Fuzz(func(t *testing.T, body, old, fresh string, all bool) {
		done, err := Replace(body, old, fresh, all, 1<<20)
		if err != nil {
			return
		}
		if diff := Compare(body, done.Body).Unified(50); !utf8.ValidString(diff) || len(diff) > 200 {
			t.Fatalf("the diff is %q", diff)
		}
		// CRs aside, an edit that is exact is plain replacement.
		bare := strings.NewReplacer("\r", "")
		want := bare.Replace(strings.ReplaceAll(View(body), View(old), View(fresh)))
		if !done.Loose && !done.Respelled && utf8.ValidString(body) && bare.Replace(done.Body) != want {
			t.Fatalf("got %q, want %q", done.Body, want)
		}
	})
}
