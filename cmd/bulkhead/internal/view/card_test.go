package view

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/cmd/bulkhead/internal/golden"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

func anyText(t *rapid.T) string {
	parts := slices.DeleteFunc(golden.Hostile(), func(s string) bool { return s == "\t" || strings.ToValidUTF8(s, "") != s })
	parts = append(parts, "\n", " ", "   ", "rm -rf x", "? Allow", "  │ ", "@@ -1 +1 @@", "--- a", strings.Repeat("long", 40))
	return "x" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 30).Draw(t, "text"), "")
}

func TestACommandCanBeReadBackFromItsCard(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		command, v := anyText(t), View{Width: rapid.IntRange(12, 120).Draw(t, "width"), Session: session}
		var shown string
		for _, row := range v.Approval(call("bash", "command", command), api.Approval{}).Body {
			if rest, ok := strings.CutPrefix(row, "  │ "); ok {
				shown += "\n" + rest
			} else if rest, ok := strings.CutPrefix(row, "  ↪ "); ok {
				shown += rest
			}
		}
		if want := "\n" + show.Exact(command); strings.ReplaceAll(shown, `\x20`, " ") != want || strings.Contains(shown+"\n", " \n") {
			t.Fatalf("the card has %q, want %q", shown, want)
		}
	})
}

func TestANewFileCanBeReadBackFromItsCard(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content, v := anyText(t)+"x", View{Width: rapid.IntRange(20, 120).Draw(t, "width"), Session: session}
		write := call("write")
		write.Change = &wire.Change{Path: "f", Diff: "--- /dev/null\n+++ b/f\n@@ -0,0 +1,99 @@\n+" + strings.ReplaceAll(content, "\n", "\n+") + "\n"}
		var shown string
		for _, row := range v.Approval(write, api.Approval{}).Body {
			if _, rest, ok := strings.Cut(row, " + "); ok {
				shown += "\n" + rest
			} else if _, rest, ok := strings.Cut(row, " ↪ "); ok {
				shown += rest
			}
		}
		if want := "\n" + show.Exact(content); shown != want {
			t.Fatalf("the card has %q, want %q", shown, want)
		}
	})
}

func TestOutputInBracketsIsNotTakenForAnEnding(t *testing.T) {
	got := View{}.Call(Call{Call: call("bash", "command", "jq -c ."), Result: &api.Result{Text: "[1,2]"}}, false)
	if want := []string{"• bash jq -c .", "  │ [1,2]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOutputThatWasCutHasNoExactCount(t *testing.T) {
	printed := "[This is the end of 90000 bytes of output. All of it is in /x ]\n" + strings.Repeat("line\n", outputLines+7)
	if got := (View{}).Call(Call{Call: call("bash", "command", "make"), Result: &api.Result{Text: printed}}, false); got[1] != "  ┆ over 7 earlier lines" {
		t.Errorf("got %q", got)
	}
}

func TestNothingActsOrSpills(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		extra := strings.Join(rapid.SliceOfN(rapid.SampledFrom(append(golden.Hostile(), "\n", " ", "x")), 1, 6).Draw(r, "text"), "")
		look := rapid.SampledFrom([]theme.Theme{theme.ForBackground(true), {}, theme.Accessible()}).Draw(r, "theme")
		width := rapid.IntRange(4, 100).Draw(r, "width")
		golden.Safe(t, gallery(View{Theme: look, Width: width}, extra), width)
	})
}

func TestLineEnds(t *testing.T) {
	for diff, want := range map[string]string{
		"@@ -1 +1 @@\n-a\r\n+b\r\n":  "1 - a|1 + b|\\ Lines end in CRLF",
		"@@ -1 +1 @@\n-a\r\n+a\n":    `1 - a\r|1 + a`,
		"@@ -0,0 +1 @@\n+a\rb\r\r\n": `1 + a\rb\r|\ Lines end in CRLF`,
	} {
		if got := strings.Join(View{}.Diff(diff), "|"); got != want {
			t.Errorf("%q gave %q, want %q", diff, got, want)
		}
	}
}

func TestWordsThatChangedStandOut(t *testing.T) {
	var marked []string
	for _, body := range markWords(parseDiff("@@ -1,2 +1,3 @@\n-total := add(a, b)\n-unrelated\n+// note\n+total := sum(a, c)\n+different\n")) {
		for _, span := range body {
			if span.Role == theme.AddedWord || span.Role == theme.RemovedWord {
				marked = append(marked, span.Text)
			}
		}
	}
	if want := []string{"add", "b", "sum", "c"}; !slices.Equal(marked, want) {
		t.Errorf("marked %q, want %q", marked, want)
	}
}

func TestAWeakSandboxIsNeverDropped(t *testing.T) {
	minimal, _ := theme.Named("minimal")
	status := bar
	status.Host = strings.Repeat("host.", 20)
	for _, look := range []theme.Theme{{}, minimal, theme.Accessible()} {
		for width := 14; width <= 250; width++ {
			v := View{Theme: look, Width: width, Session: session}
			weak, none := under(v, reduced).StatusBar(status), under(v, off).StatusBar(status)
			if !strings.Contains(weak, "weak sandbox") && !strings.Contains(weak, "(reduced)") || !strings.Contains(none, "NO SANDBOX") {
				t.Fatalf("at %d: %q and %q", width, weak, none)
			}
			if width >= 40 && !strings.Contains(weak, "host.") {
				t.Fatalf("at %d the host is gone: %q", width, weak)
			}
		}
	}
}
