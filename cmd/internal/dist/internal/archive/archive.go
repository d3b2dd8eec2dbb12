// Package archive packs files so that the bytes depend only on their names, their contents and one given time.
package archive

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"time"
)

// File is one file of a release.
type File struct {
	// Source is where it lies on this machine. Only its content is used.
	Source     string
	Executable bool
}

// Mode is what the file is installed with.
func (f File) Mode() fs.FileMode {
	if f.Executable {
		return 0o755
	}
	return 0o644
}

// Tree has files by their relative paths, with slashes.
type Tree map[string]File

// Folders lists each folder that holds a file, parents first.
func (t Tree) Folders() []string {
	folders := map[string]bool{}
	for name := range t {
		for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(folders))
}

// opener starts an entry of an archive. A folder's name ends in a slash.
type opener func(name string, mode fs.FileMode, size int64) (io.Writer, error)

// TarGz writes the tree inside the folder top, all of it owned by root.
func (t Tree) TarGz(w io.Writer, top string, when time.Time) error {
	compressed := gzip.NewWriter(w)
	out := tar.NewWriter(compressed)
	err := t.pack(top, func(name string, mode fs.FileMode, size int64) (io.Writer, error) {
		// The writer takes a name that ends in a slash for a folder.
		return out, out.WriteHeader(&tar.Header{Name: name, Mode: int64(mode.Perm()), Size: size, ModTime: when, Uname: "root", Gname: "root"})
	})
	return errors.Join(err, out.Close(), compressed.Close())
}

// Zip writes the tree inside the folder top.
func (t Tree) Zip(w io.Writer, top string, when time.Time) error {
	// A zip has the time on the clock of when's zone, and none before 1980.
	if when = when.UTC(); when.Year() < 1980 {
		when = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	out := zip.NewWriter(w)
	err := t.pack(top, func(name string, mode fs.FileMode, _ int64) (io.Writer, error) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: when}
		header.SetMode(mode)
		return out.CreateHeader(header)
	})
	return errors.Join(err, out.Close())
}

func (t Tree) pack(top string, open opener) error {
	names := slices.Sorted(maps.Keys(t))
	for _, name := range append([]string{top}, names...) {
		if !fs.ValidPath(name) {
			return fmt.Errorf("%q is not a path inside an archive", name)
		}
	}
	for _, dir := range append([]string{"."}, t.Folders()...) {
		if _, err := open(path.Join(top, dir)+"/", fs.ModeDir|0o755, 0); err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := t[name].pack(path.Join(top, name), open); err != nil {
			return err
		}
	}
	return nil
}

func (f File) pack(name string, open opener) error {
	source, err := os.Open(f.Source)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	entry, err := open(name, f.Mode(), info.Size())
	if err == nil {
		_, err = io.Copy(entry, source)
	}
	return err
}
