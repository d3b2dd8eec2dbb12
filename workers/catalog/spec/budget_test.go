package spec

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

var cutNote = regexp.MustCompile(`\n\[\d+ bytes left out\]\n`)

func drawCut(t *rapid.T) (Budget, string) {
	budget := Budget{Bytes: rapid.IntRange(noteRoom, 200).Draw(t, "bytes"), Keep: rapid.SampledFrom([]Keep{Head, Tail, BothEnds}).Draw(t, "keep")}
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "\n", "é", "世", "😀", "\xFF", "\xE4\xB8"}), 0, 40).Draw(t, "pieces")
	return budget, strings.Repeat(strings.Join(pieces, ""), rapid.IntRange(1, 20).Draw(t, "times"))
}

func TestACutIsValidWithinBudgetAndFinal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget, text := drawCut(t)
		if cut := budget.Cut(text); !utf8.ValidString(cut) || len(cut) > budget.Bytes || budget.Cut(cut) != cut {
			t.Fatalf("got %d bytes: %q", len(cut), cut)
		}
	})
}

func TestACutKeepsTheRightEndsAndCountsTheRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget, text := drawCut(t)
		cut, text := budget.Cut(text), strings.ToValidUTF8(text, "\uFFFD")
		if len(text) <= budget.Bytes {
			if cut != text {
				t.Fatalf("text that fits became %q", cut)
			}
			return
		}
		ends := cutNote.Split(cut, -1)
		head, tail := len(ends[0]), len(ends[len(ends)-1])
		if want := fmt.Sprintf("%s\n[%d bytes left out]\n%s", text[:head], len(text)-head-tail, text[len(text)-tail:]); cut != want {
			t.Fatalf("got %q, want %q", cut, want)
		}
		room := budget.Bytes - noteRoom
		want := map[Keep][2]int{Head: {room, 0}, Tail: {0, room}, BothEnds: {room / 2, room / 2}}[budget.Keep]
		for i, kept := range [2]int{head, tail} {
			if kept > want[i] || kept <= want[i]-utf8.UTFMax {
				t.Fatalf("kept %d and %d bytes, want about %v", head, tail, want)
			}
		}
	})
}
