package hub

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"bulkhead/workers/catalog/hub"
	"bulkhead/workers/sdk/plain"
)

// tree is the plain files of a folder.
type tree struct {
	// sums has the SHA-256 of each file, by its path with slashes.
	sums map[string]string
	// executable has those with the bit set, and scripts also those that start with #!.
	executable, scripts map[string]bool
	// leftOut names links, devices and repositories.
	leftOut []string
	volume  int64
}

// hash is that of what sha256sum prints for the files, in the order of their paths' bytes.
func (t tree) hash() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(t.sums)) {
		fmt.Fprintf(sum, "%s  %s\n", t.sums[name], name)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// walker reads a folder that something else may be changing.
type walker struct {
	tree
	limits  hub.Limits
	entries int
}

// readTree hashes the plain files of from, and copies the very same bytes into to, unless that is nil.
func readTree(from, to *os.Root, limits hub.Limits) (tree, error) {
	w := walker{tree: tree{sums: map[string]string{}, executable: map[string]bool{}, scripts: map[string]bool{}}, limits: limits}
	err := w.folder(from, to, "")
	return w.tree, err
}

func (w *walker) folder(from, to *os.Root, at string) error {
	if strings.Count(at, "/") >= w.limits.Depth {
		return fmt.Errorf("it has folders over %d deep", w.limits.Depth)
	}
	dir, err := from.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	var entries []fs.DirEntry
	for err == nil && w.entries <= w.limits.Entries {
		var more []fs.DirEntry
		more, err = dir.ReadDir(256)
		entries, w.entries = append(entries, more...), w.entries+len(more)
	}
	if w.entries > w.limits.Entries {
		return fmt.Errorf("it has over %d files and folders", w.limits.Entries)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, entry := range entries {
		name := path.Join(at, entry.Name())
		switch {
		case hub.IsGit(entry.Name()) || !entry.IsDir() && !entry.Type().IsRegular():
			w.leftOut, err = append(w.leftOut, name), nil
		case hub.CheckPath(name) != nil:
			err = fmt.Errorf("cannot take %.200q: %w", name, hub.CheckPath(name))
		case entry.IsDir():
			err = w.below(from, to, name)
		default:
			err = w.file(from, to, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) below(from, to *os.Root, name string) error {
	from, err := descend(from, path.Base(name), false)
	if err != nil {
		return err
	}
	defer from.Close()
	if to != nil {
		if to, err = descend(to, path.Base(name), true); err != nil {
			return err
		}
		defer to.Close()
	}
	return w.folder(from, to, name)
}

func (w *walker) file(from, to *os.Root, name string) (err error) {
	in, info, err := openPlain(from, path.Base(name))
	if err != nil {
		return err
	}
	defer in.Close()
	content, sum, mode := bufio.NewReader(in), sha256.New(), fs.FileMode(0o644)
	if info.Mode()&0o100 != 0 {
		w.executable[name], mode = true, 0o755
	}
	if start, _ := content.Peek(2); w.executable[name] || string(start) == "#!" {
		w.scripts[name] = true
	}
	var into io.Writer = sum
	if to != nil {
		out, failed := to.OpenFile(path.Base(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if failed != nil {
			return failed
		}
		defer func() { err = cmp.Or(err, out.Close()) }()
		into = io.MultiWriter(sum, out)
	}
	size, err := io.Copy(into, io.LimitReader(content, w.limits.FileBytes+1))
	if w.volume += size; size > w.limits.FileBytes {
		return fmt.Errorf("%.200q is over the limit of %d MiB", name, w.limits.FileBytes>>20)
	} else if w.volume > w.limits.Volume {
		return fmt.Errorf("it is over the limit of %d MiB", w.limits.Volume>>20)
	}
	w.sums[name] = fmt.Sprintf("%x", sum.Sum(nil))
	return err
}

// openPlain opens a regular file, and not through a link.
func openPlain(in *os.Root, name string) (*os.File, fs.FileInfo, error) {
	seen, err := in.Lstat(name)
	if err != nil {
		return nil, nil, err
	}
	if seen.Mode().IsRegular() {
		file, err := in.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return nil, nil, err
		}
		if opened, err := file.Stat(); err == nil && opened.Mode().IsRegular() && os.SameFile(seen, opened) {
			return file, opened, nil
		}
		_ = file.Close()
	}
	return nil, nil, fmt.Errorf("%.200q is not a plain file", name)
}

func readPlain(in *os.Root, name string, limit int) ([]byte, error) {
	file, _, err := openPlain(in, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := plain.Read(file, limit)
	if err != nil {
		return nil, fmt.Errorf("%.200q: %w", name, err)
	}
	return content, nil
}

// descend opens a folder of parent, and not through a link. With create, it makes one that is missing.
func descend(parent *os.Root, name string, create bool) (*os.Root, error) {
	if create {
		if err := parent.Mkdir(name, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	seen, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	if seen.IsDir() {
		folder, err := parent.OpenRoot(name)
		if err != nil {
			return nil, err
		}
		if opened, err := folder.Stat("."); err == nil && os.SameFile(seen, opened) {
			return folder, nil
		}
		_ = folder.Close()
	}
	return nil, fmt.Errorf("%.200q is a link or a file, and not a folder", name)
}

// descendAll is descend for each part of a path with slashes.
func descendAll(top, below string, create bool) (*os.Root, error) {
	at, err := os.OpenRoot(top)
	for name := range strings.SplitSeq(below, "/") {
		if err != nil {
			break
		}
		parent := at
		at, err = descend(parent, name, create)
		_ = parent.Close()
	}
	return at, err
}

// stage copies a tree that has been shown into a new folder of parent, under a name that sessions pass over.
func stage(from, parent *os.Root, name string, shown tree, limits hub.Limits) error {
	to, err := descend(parent, name, true)
	if err != nil {
		return err
	}
	defer to.Close()
	copied, err := readTree(from, to, limits)
	if err == nil && (copied.hash() != shown.hash() || !maps.Equal(copied.executable, shown.executable)) {
		err = errors.New("its files have changed since they were shown")
	}
	return err
}
