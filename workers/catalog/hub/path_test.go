package hub

import (
	"path"
	"strings"
	"testing"
)

func FuzzCheckPath(f *testing.F) {
	for _, seed := range []string{"a/b.md", "../a", "a/.GIT/x", `a\b`, "a//b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if CheckPath(name) == nil && (path.Join("/in", name) != "/in/"+name || strings.Contains(strings.ToLower("/"+name+"/"), "/.git/")) {
			t.Fatalf("%q is taken", name)
		}
	})
}
