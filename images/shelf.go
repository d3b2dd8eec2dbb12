package images

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Shelf is the folder in which Bulkhead keeps the images that it has built or imported, an archive each.
type Shelf string

// Kept is an image on a shelf.
type Kept struct {
	Ref   Ref
	Size  int64
	Added time.Time
}

// Build builds an image and keeps it.
func (s Shelf) Build(ctx context.Context, r Recipe) (Ref, error) {
	return s.keep(func(out io.Writer) (Ref, error) { return Build(ctx, r, out) })
}

// Import checks every digest in an archive and keeps its image. Unless want is zero, it must be that image.
func (s Shelf) Import(ctx context.Context, file string, want Ref) (Ref, error) {
	found, err := open(ctx, file, "")
	if err != nil {
		return Ref{}, fmt.Errorf("cannot import %s: %w", file, err)
	}
	defer found.close()
	// It is written anew, so that the engine gets no name and no other image that the archive had.
	return s.keep(func(out io.Writer) (Ref, error) {
		ref, err := write(ctx, found.image, out)
		if err == nil && want != (Ref{}) && ref != want {
			err = fmt.Errorf("cannot import %s: it holds another image\nFound:    %s\nExpected: %s", file, ref, want)
		}
		return ref, err
	})
}

func (s Shelf) keep(produce func(io.Writer) (Ref, error)) (Ref, error) {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return Ref{}, err
	}
	out, err := os.CreateTemp(string(s), "unfinished-")
	if err != nil {
		return Ref{}, err
	}
	defer os.Remove(out.Name())
	ref, err := produce(out)
	if err = errors.Join(err, out.Sync(), out.Close()); err != nil {
		return Ref{}, err
	}
	return ref, os.Rename(out.Name(), s.file(ref))
}

func (s Shelf) file(ref Ref) string { return filepath.Join(string(s), ref.hex+".tar") }

// Open returns a kept image's archive.
func (s Shelf) Open(ref Ref) (*os.File, error) {
	file, err := os.Open(s.file(ref))
	return file, absent(ref, err)
}

// Remove deletes a kept image. An engine that has loaded it keeps its copy.
func (s Shelf) Remove(ref Ref) error { return absent(ref, os.Remove(s.file(ref))) }

func absent(ref Ref, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no image %s\nSee `bulkhead image list`.", ref)
	}
	return err
}

// List returns the kept images, newest first.
func (s Shelf) List() (all []Kept, _ error) {
	entries, err := os.ReadDir(string(s))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		ref, refErr := ParseRef(strings.TrimSuffix(entry.Name(), ".tar"))
		if info, err := entry.Info(); err == nil && refErr == nil {
			all = append(all, Kept{ref, info.Size(), info.ModTime()})
		}
	}
	slices.SortFunc(all, func(a, b Kept) int { return b.Added.Compare(a.Added) })
	return all, nil
}
