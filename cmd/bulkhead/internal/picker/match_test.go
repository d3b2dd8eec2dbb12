package picker

import (
	"slices"
	"strings"
	"testing"
)

func FuzzMatch(f *testing.F) {
	f.Add("src/Main.go\nREADME.md\nİé/\xff", "sm go")
	f.Fuzz(func(t *testing.T, lines, query string) {
		names := strings.Split(lines, "\n")
		index := NewIndex(names)
		if best, all := index.Match(query, 2), index.Match(query, len(names)); !slices.Equal(best, all[:min(2, len(all))]) {
			t.Fatalf("the best are %v, of %v", best, all)
		}
		if !slices.Contains(index.Match(names[0], len(names)), 0) {
			t.Fatalf("%q does not find itself", names[0])
		}
	})
}
