//go:build unix

package search

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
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
	file, err := os.Open(tr.Workspace)
	must(t, err)
	top := &folder{File: file, fd: int(file.Fd())}
	defer top.Close()
	for _, name := range []string{"dir", "file", "todir", "tofile", "pipe"} {
		dir, enterErr := top.enter(name)
		if enterErr == nil {
			dir.Close()
		}
		opened, openErr := top.open(name)
		if openErr == nil {
			opened.Close()
		}
		if (enterErr == nil) != (name == "dir") || (openErr == nil) != (name == "file") {
			t.Errorf("%s: enter gave %v, and open %v", name, enterErr, openErr)
		}
	}
}
