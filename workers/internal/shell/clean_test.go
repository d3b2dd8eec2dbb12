package shell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// cleaned passes input through both filters, in pieces of the given size.
func cleaned(input string, piece int) string {
	kept := newCapture(1<<30, "")
	lines := &lastFrames{to: kept}
	text := &plainText{to: lines}
	for ; input != ""; input = input[min(piece, len(input)):] {
		_, _ = text.Write([]byte(input[:min(piece, len(input))]))
	}
	lines.flush()
	return string(kept.tail)
}

func TestCleaning(t *testing.T) {
	for input, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m\n":                        "red\n",
		"\x1b]0;title\x07after":                         "after",
		"\x1b]8;;https://x\x1b\\link\x1b]8;;\x1b\\\n":   "link\n",
		"\x1b(Bplain\x1b7":                              "plain",
		"first\n 10%\r 50%\r100%\ndone\n":               "first\n100%\ndone\n",
		"bar 100%\r":                                    "bar 100%",
		"oak\r\nelm\r\r\n":                              "oak\nelm\n",
		"⠋ wait\x1b[2K\x1b[1G⠙ wait\x1b[2K\x1b[Gdone\n": "done\n",
		"name\x1b[20Gvalue":                             "namevalue",
		"é\b|\b/\bok\n\b\b":                             "ok\n",
		"\x1b]never ended\nnext\n":                      "\nnext\n",
		"\x1bé":                                         "é",
	} {
		for _, piece := range []int{1, 3, 1 << 20} {
			if got := cleaned(input, piece); got != want {
				t.Errorf("%q in pieces of %d: got %q, want %q", input, piece, got, want)
			}
		}
	}
}

func FuzzCleaning(f *testing.F) {
	f.Add("a\x1b[31mb\rc\bd\x1b]0;t\x07\r\n", uint8(2))
	f.Fuzz(func(t *testing.T, input string, piece uint8) {
		input = input[:min(len(input), longestFrame)]
		whole := cleaned(input, len(input)+1)
		if strings.ContainsAny(whole, "\x1b\r\b") {
			t.Errorf("%q left a control character: %q", input, whole)
		}
		if split := cleaned(input, int(piece)+1); split != whole {
			t.Errorf("%q gives %q whole, but %q in pieces", input, whole, split)
		}
		if !strings.ContainsAny(input, "\x1b\r\b") && whole != input {
			t.Errorf("plain %q became %q", input, whole)
		}
	})
}

func TestCaptureKeepsItsBudgetAndLosesNothing(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		const budget = 600
		kept, all := newCapture(budget, dir), ""
		for range rapid.IntRange(1, 12).Draw(t, "writes") {
			piece := strings.Repeat(rapid.SampledFrom([]string{"x", "語", "a\xff", "line\n"}).Draw(t, "unit"), rapid.IntRange(1, 300).Draw(t, "times"))
			kept.add([]byte(piece))
			all += piece
		}
		kept.add([]byte("END"))
		all += "END"
		text := kept.text("exit status 1", "")
		if len(text) > budget || !utf8.ValidString(text) || !strings.HasSuffix(text, "END\n[exit status 1]") {
			t.Fatalf("%d bytes: %q", len(text), text)
		}
		if kept.file == nil {
			if text != strings.ToValidUTF8(all, "\uFFFD")+"\n[exit status 1]" {
				t.Fatalf("unsaved, yet cut: %q", text)
			}
		} else if saved, _ := os.ReadFile(kept.file.Name()); string(saved) != all || !strings.Contains(text, kept.file.Name()) {
			t.Fatalf("saved %d of %d bytes: %q", len(saved), len(all), text)
		}
	})
}

func TestOutputThatCannotBeSavedStillKeepsItsEnd(t *testing.T) {
	kept := newCapture(500, filepath.Join(t.TempDir(), "gone"))
	kept.add([]byte(strings.Repeat("x", 2000) + "END"))
	if text := kept.text(); !strings.Contains(text, "could not be saved") || !strings.HasSuffix(text, "END") {
		t.Error(text)
	}
}
