package ignore

import (
	"slices"
	"strings"
	"testing"
)

func FuzzIgnoreRule(f *testing.F) {
	for _, seed := range []string{"*.o", "!/a/**/b/", `[[:alpha:]-\]]\ `, strings.Repeat("*a", 40) + "b", strings.Repeat("**/", 40) + "b"} {
		f.Add(seed, strings.Repeat("a/", 40)+strings.Repeat("a", 80))
	}
	f.Fuzz(func(t *testing.T, line, path string) {
		names := strings.Split(path, "/")
		if r, ok := parseRule(line); ok && r.matches(names, false) && !r.matches(names, true) {
			t.Error("a rule for a file must take a folder too")
		}
		escaped := ""
		for _, b := range []byte(path) {
			escaped += string([]byte{'\\', b})
		}
		if r, ok := parseRule("/" + escaped); !slices.Contains(names, "") && len(escaped) < maxRule && (!ok || !r.matches(names, false)) {
			t.Error("an escaped path does not match itself")
		}
	})
}
