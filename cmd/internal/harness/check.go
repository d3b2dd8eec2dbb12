package harness

import (
	"slices"
	"strings"
	"testing"
)

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Has checks that a text has each part.
func Has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.4000s", part, text)
		}
	}
}

// Lacks checks that a text has none of the parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("want no %q in:\n%.600s", part, text[max(0, at-300):])
		}
	}
}

// Fits is Has, and Lacks for a part that begins with !.
func Fits(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(text, part) == absent {
			t.Errorf("%q should be there: %v\n%.4000s", part, !absent, text)
		}
	}
}

// Expect ends the test unless a command had that status and printed each part, on either stream. It returns the standard output.
func Expect(t testing.TB, r Result, code int, parts ...string) string {
	t.Helper()
	if r.Code != code || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(r.Stdout+r.Stderr, part) }) {
		t.Fatalf("want status %d and %q, got %s", code, parts, r)
	}
	return r.Stdout
}
