package folder

import (
	"errors"
	"io"
	"os"

	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk/whole"
	"bulkhead/workers/sdk/wire"
)

// Folder is an open folder. What is in it is opened relative to it, never through a link.
type Folder struct {
	*os.File
	root *os.Root
}

// Of opens the folder that root is.
func Of(root *os.Root, _ []wire.FileID) (*Folder, error) { return hold(root.OpenRoot(".")) }

func hold(root *os.Root, err error) (*Folder, error) {
	if err != nil {
		return nil, err
	}
	file, err := root.Open(".")
	if err != nil {
		root.Close()
		return nil, err
	}
	return &Folder{file, root}, nil
}

// Close closes the folder.
func (f *Folder) Close() error { return errors.Join(f.File.Close(), f.root.Close()) }

// Enter opens a folder.
func (f *Folder) Enter(name string) (*Folder, error) {
	info, err := f.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	return hold(scope.Enter(f.root, name, info))
}

// Open opens a regular file.
func (f *Folder) Open(name string) (io.ReadCloser, error) {
	info, err := f.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	file, err := f.root.Open(name)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !info.Mode().IsRegular() || !os.SameFile(info, opened) {
		file.Close()
		return nil, errNotRegular
	}
	return file, nil
}

// Lstat describes what has this name.
func (f *Folder) Lstat(name string) (Info, error) {
	info, err := f.root.Lstat(name)
	if err != nil {
		return Info{}, err
	}
	modified := info.ModTime().UnixNano()
	return Info{Mode: info.Mode(), Size: info.Size(), Modified: modified, Changed: modified}, nil
}

// Readlink returns a link's target.
func (f *Folder) Readlink(name string) (string, error) { return f.root.Readlink(name) }

// Rename is in.Rename, with the patience that Windows needs.
func Rename(in *os.Root, from, to string) error { return whole.Rename(in, from, to) }

// Remove is in.Remove.
func Remove(in *os.Root, name string) error { return whole.Remove(in, name) }
