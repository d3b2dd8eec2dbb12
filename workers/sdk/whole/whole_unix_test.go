//go:build unix

package whole

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// A command that was granted the temp folder could open a draft there, and go on writing to it once it had become the settings.
func TestNoDraftLiesInTheTempFolder(t *testing.T) {
	own, shared, longAgo := t.TempDir(), t.TempDir(), time.Unix(1e9, 0)
	t.Setenv("TMPDIR", shared)
	if err := errors.Join(os.Chtimes(own, longAgo, longAgo), os.Chtimes(shared, longAgo, longAgo), WriteFile(filepath.Join(own, "f"), []byte("new"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]bool{own: true, shared: false} {
		if info, err := os.Stat(dir); err != nil || info.ModTime().After(longAgo) != want {
			t.Errorf("%s: %v; want its entries changed: %v", dir, err, want)
		}
	}
	if got, err := os.ReadFile(filepath.Join(own, "f")); string(got) != "new" {
		t.Errorf("it holds %q, %v", got, err)
	}
}
