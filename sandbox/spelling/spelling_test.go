package spelling

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestAlike(t *testing.T) {
	for pair, want := range map[[2]string]bool{{".git", ".GIT"}: true, {"Caf\u00e9", "CAFE\u0301"}: true, {"cafe", "caf\u00e9"}: false, {"a", "a "}: false} {
		if Alike(pair[0], pair[1]) != want {
			t.Errorf("%+q is not %v", pair, want)
		}
	}
}

func TestOnDisk(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	real, typed := filepath.Join(dir, "Work", "File"), filepath.Join(dir, "wORK", "fILE")
	if os.Mkdir(filepath.Dir(real), 0o755) != nil || os.WriteFile(real, nil, 0o644) != nil {
		t.Fatal("cannot make the file")
	}
	want := typed
	if _, err := os.Stat(typed); err == nil && runtime.GOOS == "darwin" {
		want = real
	}
	if got := OnDisk(typed); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
