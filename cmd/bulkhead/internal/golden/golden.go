// Package golden compares a test's output with a file in testdata, which it
// trusts. With UPDATE_GOLDEN=1 it rewrites the file instead.
package golden

import (
	"os"
	"path/filepath"
	"testing"
)

// Check compares got with testdata/NAME.golden.
func Check(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if os.Getenv("UPDATE_GOLDEN") != "" {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || got != string(want) {
		t.Errorf("%s differs (%v); UPDATE_GOLDEN=1 rewrites it\n--- got\n%s\n--- want\n%s", path, err, got, want)
	}
}
