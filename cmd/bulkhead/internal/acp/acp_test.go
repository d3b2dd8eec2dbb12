package acp

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	proto "github.com/coder/acp-go-sdk"
	"pgregory.net/rapid"

	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

func TestHunksTurnTheOldTextIntoTheNew(t *testing.T) {
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "--- b\n", "+c\n", "@@ d\n", "\\ No newline\n", "\n"}), 0, 30)
	rapid.Check(t, func(t *rapid.T) {
		text := func(name string) string {
			return strings.Join(lines.Draw(t, name), "") + rapid.SampledFrom([]string{"", "end"}).Draw(t, "end")
		}
		before, after := text("before"), text("after")
		// With all of the file as context there is one hunk, which has both texts whole.
		diff, err := udiff.ToUnified("a", "b", before, udiff.Lines(before, after), 100)
		hunks, remark := hunksOf(diff)
		if err != nil || remark != "" || before != after && (len(hunks) != 1 || hunks[0].before != before || hunks[0].after != after) {
			t.Fatalf("%s gave %+v, %q, %v", diff, hunks, remark, err)
		}
	})
}

func TestADiffSaysWhatItLeavesOutOrEscapes(t *testing.T) {
	shown := transcript{}
	shown.state.Session.Workspace = "/w"
	content := shown.diff(wire.Change{Path: "/w/f", Before: "hash", Diff: "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\u202e\n@@ -9 +9 @@\n-c\n\\ The diff is cut here.\n"})
	if len(content) != 3 || content[0].Diff.NewText != `b\u202e`+"\n" || *content[1].Diff.OldText != "c\n" ||
		content[2].Content.Content.Text.Text != "```\nThe diff is cut here.\n"+escapesRemark+"\n```" {
		t.Errorf("%s", must(json.Marshal(content)))
	}
}

func TestNoTextBreaksOutOfCode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "x" + rapid.StringMatching("[` a\n]{0,20}").Draw(t, "text")
		fence, rest := firstLine(fenced("", text))
		if strings.Contains(text, fence) || len(fence) < 3 || rest != strings.TrimRight(text, "\n")+"\n"+fence {
			t.Fatalf("%q", fenced("", text))
		}
	})
	for line, want := range map[string]string{"a *b*": "`a *b*`", "`a`": "`` `a` ``", "a``b": "```a``b```", " a ": "`  a  `"} {
		if got := span(line); got != want {
			t.Errorf("%q gave %q", line, got)
		}
	}
}

func TestAnAnswerThatIsCutOffIsMarked(t *testing.T) {
	var said strings.Builder
	shown := newTranscript(api.Flags{}, func(u proto.SessionUpdate) { said.WriteString(u.AgentMessageChunk.Content.Text.Text) }, func(note string) { said.WriteString("[" + note + "]") })
	for _, e := range []api.Event{{Type: api.EventText, Text: "Half\x1b"}, {Retry: &wire.Retry{Reason: "overloaded"}}, {Type: api.EventText, Text: "Whole"}} {
		shown.show(e)
	}
	if got := said.String(); !strings.HasPrefix(got, `Half\x1b[That answer was cut off`) || shown.state.Answer != "Whole" {
		t.Errorf("%q, with the answer %q", got, shown.state.Answer)
	}
}

func TestPromptsNameTheirResources(t *testing.T) {
	link := func(uri string) proto.ContentBlock { return proto.ResourceLinkBlock("name", uri) }
	p, err := readPrompt([]proto.ContentBlock{
		proto.TextBlock("See "), link("file:///w/a%20b.go#L3:9"), proto.TextBlock(", and"), link("file:///etc/x"), link("https://example.com/x"), link("file://other/w/c"),
		proto.TextBlock("Thanks"),
	}, "/w", true)
	if want := "See @a b.go#L3:9, and @/etc/x @https://example.com/x @file://other/w/c\nThanks"; err != nil || p.text != want ||
		len(p.attached) != 2 || p.attached[0].Path != "a b.go" || p.attached[1].Path != "/etc/x" {
		t.Errorf("%+v, %v", p, err)
	}
}

func FuzzHunks(f *testing.F) {
	f.Add("--- a\n+++ b\n@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+b\n")
	f.Fuzz(func(t *testing.T, diff string) {
		hunks, _ := hunksOf(diff)
		for _, h := range hunks {
			if len(h.before) > len(diff) || len(h.after) > len(diff) {
				t.Fatalf("%+v", h)
			}
		}
	})
}

// Every line is passed on whole or refused, and what is written is JSON.
func FuzzScreen(f *testing.F) {
	f.Add([]byte("\ufeff{\"id\":1,\"method\":\"x\"}\r\n\n{\"id\":[1],\"result\":\n{\"result\":1,\"id\":2}"))
	f.Fuzz(func(t *testing.T, input []byte) {
		var passed, refused bytes.Buffer
		if err := newStream(&refused, nil).screen(bytes.NewReader(input), &passed); err != io.EOF { //nolint:errorlint // it is passed on as it is
			t.Fatal(err)
		}
		lines := 0
		for line := range bytes.Lines(input) {
			lines += min(1, len(bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))))
		}
		for line := range strings.Lines(passed.String() + refused.String()) {
			if lines--; !json.Valid([]byte(line)) {
				t.Fatalf("%q", line)
			}
		}
		if lines != 0 {
			t.Fatalf("%d lines are not accounted for", lines)
		}
	})
}

func FuzzPrompt(f *testing.F) {
	f.Add([]byte(`[{"type":"text","text":"a"},{"type":"resource_link","name":"n","uri":"file:///w/a"},{"type":"resource","resource":{"uri":"u","blob":"AA=="}}]`))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var blocks []proto.ContentBlock
		_ = json.Unmarshal(encoded, &blocks)
		if p, err := readPrompt(blocks, "/w", true); err == nil && (strings.TrimSpace(p.text) == "" || len(p.attached) > len(blocks)) {
			t.Fatalf("%+v", p)
		}
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
