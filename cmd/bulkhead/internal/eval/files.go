package eval

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/show"
)

// These limits are for all the scenarios of one command.
const (
	maxEntries = 50_000
	maxBytes   = 256 << 20
)

type file struct {
	data       []byte
	executable bool
}

// files holds plain files by their paths, which have forward slashes.
type files map[string]file

// spent is what has been read so far.
type spent struct{ entries, bytes int }

// read takes a scenario's parts, and refuses all that is not a plain file or folder.
func (used *spent) read(folder fs.FS) (files, error) {
	all := files{}
	return all, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if !strings.Contains(name, "/") && !isPart(entry) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		switch used.entries++; {
		case used.entries > maxEntries:
			return fmt.Errorf("the scenarios have over %d files and folders in all", maxEntries)
		case show.Line(name) != name || strings.Contains(name, `\`):
			return fmt.Errorf("the name %q has a backslash, or a character that cannot be seen", name)
		case strings.EqualFold(strings.TrimRight(entry.Name(), ". "), ".git"):
			return fmt.Errorf("%s is not allowed, since git runs what it names\nMake any history with %s.", name, setupScript)
		case entry.IsDir():
			return nil
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is a link or a special file\nA scenario holds only plain files. Make links with %s.", name, setupScript)
		}
		all[name], err = used.readFile(folder, name)
		return err
	})
}

func (used *spent) readFile(folder fs.FS, name string) (file, error) {
	from, err := folder.Open(name)
	if err != nil {
		return file{}, err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return file{}, err
	} else if info.Size() > int64(maxBytes-used.bytes) {
		return file{}, fmt.Errorf("with %s, the scenarios are over %d MiB in all", name, maxBytes>>20)
	}
	data := make([]byte, info.Size())
	used.bytes += len(data)
	_, err = io.ReadFull(from, data)
	// An archive may have lost the mode.
	return file{data, info.Mode()&0o100 != 0 || bytes.HasPrefix(data, []byte("#!"))}, err
}

func (f files) has(name string) bool {
	_, ok := f[name]
	return ok
}

// only keeps the named parts, each a file or a folder at the top.
func (f files) only(parts ...string) files {
	kept := files{}
	for name, content := range f {
		if top, _, _ := strings.Cut(name, "/"); slices.Contains(parts, top) {
			kept[name] = content
		}
	}
	return kept
}

// under is the content of a folder.
func (f files) under(folder string) files {
	kept := files{}
	for name, content := range f {
		if rest, ok := strings.CutPrefix(name, folder+"/"); ok {
			kept[rest] = content
		}
	}
	return kept
}

// write makes the folder dir, which must not exist: so nothing is ever written where a worker has been.
func (f files) write(dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range f {
		mode := fs.FileMode(0o644)
		if content.executable {
			mode = 0o755
		}
		if err := errors.Join(root.MkdirAll(filepath.FromSlash(path.Dir(name)), 0o755), root.WriteFile(filepath.FromSlash(name), content.data, mode)); err != nil {
			return err
		}
	}
	return nil
}
