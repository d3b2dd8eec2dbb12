//go:build unix

package client

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestProgramIsASiblingAndNeverFromPath(t *testing.T) {
	dir := t.TempDir()
	for name, mode := range map[string]os.FileMode{"bulkhead-planted": 0o755, "data": 0o644} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, mode); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	if _, err := installed("bulkhead-planted"); err == nil || !strings.Contains(err.Error(), "is missing from") {
		t.Errorf("on PATH only: %v", err)
	}
	if err := runnable(filepath.Join(dir, "bulkhead-planted")); err != nil {
		t.Errorf("as a sibling: %v", err)
	}
	if err := runnable(filepath.Join(dir, "data")); err == nil {
		t.Error("a file that cannot run was taken")
	}
	if _, err := installed(filepath.Base(os.Args[0])); err != nil {
		t.Error(err)
	}
}
