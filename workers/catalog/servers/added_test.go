package servers

import (
	"strings"
	"testing"
)

const (
	checker = "New since the edit: 1 error.\na b.go:4:5: error: F821 Undefined name `x`\n"
	same    = "a b.go:4:9: error: undefined name 'x'\n  with more\n"
	other   = "a b.go:40:1: warning: unused\n  with more"
	heading = Heading + ", by a server:\n"
)

func TestUnsaid(t *testing.T) {
	for text, want := range map[string]string{
		heading + same:                   "",
		heading + same + other:           heading + other,
		heading + same + Skipped + " it": Skipped + " it",
	} {
		if got := Unsaid(text, checker); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzUnsaid(f *testing.F) {
	f.Add(heading+same+other, checker)
	f.Fuzz(func(t *testing.T, text, said string) {
		if got := Unsaid(text, said); len(got) > len(text) || strings.TrimSpace(got) != got {
			t.Errorf("%q", got)
		}
	})
}
