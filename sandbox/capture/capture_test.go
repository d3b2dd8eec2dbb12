package capture

import (
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTheEndsAreKeptHoweverTheTextArrives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		most, pieces := rapid.IntRange(1, 40).Draw(t, "most"), rapid.SliceOf(rapid.String()).Draw(t, "pieces")
		var passed strings.Builder
		head, tail := &Head{Most: most, Next: &passed}, &Tail{Most: most}
		for _, piece := range pieces {
			if _, err := io.WriteString(io.MultiWriter(head, tail), piece); err != nil {
				t.Fatal(err)
			}
		}
		all := strings.Join(pieces, "")
		if head.String() != all[:min(len(all), most)] || passed.String() != all {
			t.Errorf("the head kept %q, and passed on %q", head, &passed)
		}
		if end, cut := tail.Kept(); end != all[max(0, len(all)-most):] || cut != (len(all) > most) {
			t.Errorf("the tail kept %q, cut: %v", end, cut)
		}
	})
}
