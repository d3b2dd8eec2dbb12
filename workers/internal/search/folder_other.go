//go:build !unix

package search

import (
	"errors"
	"io"
	"os"

	"bulkhead/workers/internal/scope"
)

// folder is an open folder. What is in it is opened relative to it, never through a link.
type folder struct {
	*os.File
	root *os.Root
}

func openTop(place *scope.Place) (*folder, error) { return hold(place.Dir.OpenRoot(".")) }

func hold(root *os.Root, err error) (*folder, error) {
	if err != nil {
		return nil, err
	}
	file, err := root.Open(".")
	if err != nil {
		root.Close()
		return nil, err
	}
	return &folder{file, root}, nil
}

func (f *folder) Close() error { return errors.Join(f.File.Close(), f.root.Close()) }

func (f *folder) enter(name string) (*folder, error) {
	info, err := f.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	return hold(scope.Enter(f.root, name, info))
}

// open opens a regular file.
func (f *folder) open(name string) (io.ReadCloser, error) {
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
