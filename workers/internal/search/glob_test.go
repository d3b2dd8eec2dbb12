package search

import (
	"testing"
)

func FuzzGlob(f *testing.F) {
	f.Add("!src/**/*.{ts,[a-z]\\{}", "src/a/b.ts")
	f.Add("{,}{,}*", "e\u0301")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		wanted, err := fileFilter(pattern)
		if err != nil || pattern == "" || pattern[0] == '!' {
			return
		}
		unwanted, err := fileFilter("!" + pattern)
		if file := (found{name: name}); err != nil || wanted(file) == unwanted(file) {
			t.Fatalf("%q and its opposite agree on %q (%v)", pattern, name, err)
		}
	})
}
