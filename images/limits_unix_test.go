//go:build unix

package images

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAnIndexThatIsAFIFOIsNotWaitedFor(t *testing.T) {
	folder := t.TempDir()
	check(syscall.Mkfifo(filepath.Join(folder, "index.json"), 0o600))
	if _, err := open(t.Context(), folder, ""); fmt.Sprint(err) != `"index.json" is not a regular file` {
		t.Error(err)
	}
}

// The file is sparse.
func TestALargeArchiveIsNotRead(t *testing.T) {
	large := file(t, nil)
	check(os.Truncate(large, MaxArchive+1))
	if _, err := open(t.Context(), large, ""); fmt.Sprint(err) != "it is over 64 GiB" {
		t.Error(err)
	}
}
