package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var formats = map[string]func(Tree, io.Writer, string, time.Time) error{"tar": Tree.TarGz, "zip": Tree.Zip}

var committed = time.Unix(1700000000, 0)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample is the same tree wherever it lies, and whatever the mode and the time of its files.
func sample(t *testing.T, mode fs.FileMode, modified time.Time) Tree {
	dir, tree := t.TempDir(), Tree{}
	for _, name := range []string{"share/doc/b", "bin/a", "share/c"} {
		source := filepath.Join(dir, filepath.Base(name))
		must(t, os.WriteFile(source, []byte("in "+name), mode))
		must(t, os.Chtimes(source, modified, modified))
		tree[name] = File{Source: source, Executable: name == "bin/a"}
	}
	return tree
}

func packed(t *testing.T, format string, tree Tree, when time.Time) []byte {
	var out bytes.Buffer
	must(t, formats[format](tree, &out, "top", when))
	return out.Bytes()
}

func TestNothingOfTheBuilderGetsIn(t *testing.T) {
	for format := range formats {
		one := packed(t, format, sample(t, 0o600, time.Now()), committed.In(time.FixedZone("", -11*3600)))
		tree := sample(t, 0o755, time.Unix(1e9, 0))
		if !bytes.Equal(one, packed(t, format, tree, committed.In(time.FixedZone("", 14*3600)))) {
			t.Errorf("%s: two builders got different bytes", format)
		}
		if bytes.Equal(one, packed(t, format, tree, committed.Add(time.Hour))) {
			t.Errorf("%s: the given time is not used", format)
		}
	}
}

func TestArchivesHoldTheTree(t *testing.T) {
	want := []string{"drwxr-xr-x top/ ", "drwxr-xr-x top/bin/ ", "drwxr-xr-x top/share/ ", "drwxr-xr-x top/share/doc/ ",
		"-rwxr-xr-x top/bin/a in bin/a", "-rw-r--r-- top/share/c in share/c", "-rw-r--r-- top/share/doc/b in share/doc/b"}
	var got []string
	add := func(name string, info fs.FileInfo, r io.Reader) {
		content, err := io.ReadAll(r)
		must(t, err)
		got = append(got, fmt.Sprintf("%s %s %s", info.Mode(), name, content))
		if !info.ModTime().Equal(committed) {
			t.Errorf("%s is dated %s", name, info.ModTime())
		}
	}
	tree := sample(t, 0o600, time.Now())
	plain, err := gzip.NewReader(bytes.NewReader(packed(t, "tar", tree, committed)))
	must(t, err)
	for entries := tar.NewReader(plain); ; {
		header, err := entries.Next()
		if err == io.EOF {
			break
		}
		must(t, err)
		add(header.Name, header.FileInfo(), entries)
		if header.Uid != 0 || header.Gid != 0 {
			t.Errorf("%s is not root's", header.Name)
		}
	}
	content := packed(t, "zip", tree, committed)
	zipped, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	must(t, err)
	for _, file := range zipped.File {
		r, err := file.Open()
		must(t, err)
		add(file.Name, file.FileInfo(), r)
	}
	if !slices.Equal(got, slices.Concat(want, want)) {
		t.Errorf("the tar and then the zip hold:\n%s", strings.Join(got, "\n"))
	}
}

func TestBadTreesAreRefused(t *testing.T) {
	good := sample(t, 0o644, committed)["bin/a"]
	for format, write := range formats {
		for _, tree := range []Tree{{"../a": good}, {"/a": good}, {"a": {Source: good.Source + ".missing"}}} {
			if write(tree, io.Discard, "top", committed) == nil {
				t.Errorf("%s took %v", format, tree)
			}
		}
	}
}
