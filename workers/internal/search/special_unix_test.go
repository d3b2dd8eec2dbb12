//go:build unix

package search

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"bulkhead/workers/internal/folder"
)

func TestSpecialFilesAndOddNames(t *testing.T) {
	tr := newTree(t, map[string]string{"two\nlines": "hit", strings.Repeat("d/", maxDepth+1) + "f": "hit"})
	must(t, unix.Mkfifo(tr.path("pipe"), 0o644))
	must(t, unix.Mkfifo(tr.path(".gitignore"), 0o644))
	must(t, os.Symlink(".", tr.path("loop")))
	result := tr.grep("hit", "", "")
	tr.says(result, false, `"two\nlines":1:hit`+"\n[Could not read: d/d/")
	tr.says(tr.grep("hit", "pipe", ""), true, "FIFO")
}

// An entry may become a link or a FIFO between being listed and being opened.
func TestAFolderOpensNothingThroughALink(t *testing.T) {
	tr := newTree(t, map[string]string{"dir/f": "", "file": ""})
	must(t, os.Symlink("dir", tr.path("todir")))
	must(t, os.Symlink("file", tr.path("tofile")))
	must(t, unix.Mkfifo(tr.path("pipe"), 0o644))
	root, err := os.OpenRoot(tr.Workspace)
	must(t, err)
	defer root.Close()
	top, err := folder.Of(root, nil)
	must(t, err)
	defer top.Close()
	for _, name := range []string{"dir", "file", "todir", "tofile", "pipe"} {
		dir, enterErr := top.Enter(name)
		if enterErr == nil {
			dir.Close()
		}
		opened, openErr := top.Open(name)
		if openErr == nil {
			opened.Close()
		}
		if (enterErr == nil) != (name == "dir") || (openErr == nil) != (name == "file") {
			t.Errorf("%s: enter gave %v, and open %v", name, enterErr, openErr)
		}
	}
}
