package whole

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFileIsReplacedWholeOrNotAtAllOnWindows(t *testing.T) {
	dir := tempDir(t)
	path := filepath.Join(dir, "file")
	holds := func(want string) {
		t.Helper()
		entries, _ := os.ReadDir(dir)
		if got, err := os.ReadFile(path); string(got) != want || len(entries) != 1 {
			t.Fatalf("it has %q, %v, among %v; want %q", got, err, entries, want)
		}
	}
	if err := WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	reader, err := os.Open(path) // it does not let the file be deleted
	if err != nil {
		t.Fatal(err)
	}
	if err := WriteFile(path, []byte("new"), 0o600); err == nil {
		t.Error("a file that is held open was replaced")
	}
	holds("old")
	reader.Close()
	if err := WriteFile(path, []byte("new"), 0o600); err != nil {
		t.Fatal(err)
	}
	holds("new")
}

// tempDir is not t.TempDir, which fails a test where os.RemoveAll does, as under Wine 8.
func tempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "bulkhead-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
