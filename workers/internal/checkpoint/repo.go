package checkpoint

import (
	"bytes"
	"encoding/hex"
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"bulkhead/workers/internal/gitindex"
	"bulkhead/workers/internal/scope"
)

// repo reads the little that is needed of a git repository. What it cannot read is taken to be empty.
type repo struct {
	git, common string
	// A path of the workspace is in the index with strip bytes taken off its front, and prefix put there.
	prefix string
	strip  int

	once sync.Once
	seed maphash.Seed
	// tracked has the hashes of the index's paths and their folders, in order.
	tracked []uint64
}

func isGone(err error) bool { return errors.Is(err, fs.ErrNotExist) }

// openRepo takes the folder that has the .git.
func openRepo(workspace string, top relPath) *repo {
	tree := filepath.Join(workspace, filepath.FromSlash(string(top)))
	r := &repo{git: filepath.Join(tree, ".git")}
	if top != "" {
		r.strip = len(top) + 1
	}
	from := func(base, path string) string {
		if path = strings.TrimSpace(path); filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(base, path)
	}
	if target, ok := strings.CutPrefix(string(r.read(tree, ".git", 4096)), "gitdir:"); ok {
		r.git = from(tree, target)
	}
	r.common = from(r.git, string(r.read(r.git, "commondir", 4096)))
	return r
}

// enclosingRepo finds the repository that the workspace is, or is a part of. It may return nil.
func enclosingRepo(workspace string) *repo {
	for tree := workspace; tree != filepath.Dir(tree); tree = filepath.Dir(tree) {
		if _, err := os.Lstat(filepath.Join(tree, ".git")); err == nil {
			r := openRepo(tree, "")
			if rel, _ := scope.Within(tree, workspace); rel != "." {
				r.prefix = filepath.ToSlash(rel) + "/"
			}
			return r
		}
	}
	return nil
}

func openRegular(path string) (*os.File, bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	return f, err == nil
}

func (*repo) read(folder, name string, limit int64) []byte {
	f, ok := openRegular(filepath.Join(folder, name))
	if !ok {
		return nil
	}
	defer f.Close()
	raw, _ := io.ReadAll(io.LimitReader(f, limit))
	return raw
}

// head returns the commit that is checked out, if any.
func (r *repo) head() string {
	if r == nil {
		return ""
	}
	id := strings.TrimSpace(string(r.read(r.git, "HEAD", 4096)))
	if ref, ok := strings.CutPrefix(id, "ref: "); ok && filepath.IsLocal(ref) {
		if id = strings.TrimSpace(string(r.read(r.common, ref, 4096))); id == "" {
			if before, _, found := bytes.Cut(r.read(r.common, "packed-refs", 64<<20), []byte(" "+ref+"\n")); found {
				id = string(before[bytes.LastIndexByte(before, '\n')+1:])
			}
		}
	}
	if _, err := hex.DecodeString(id); err != nil || len(id) < 40 || len(id) > 64 {
		return ""
	}
	return id
}

// tracks reports whether the index has a path, or one below it.
func (r *repo) tracks(path relPath) bool {
	if r == nil {
		return false
	}
	r.once.Do(r.loadIndex)
	_, found := slices.BinarySearch(r.tracked, maphash.String(r.seed, r.prefix+string(path[r.strip:])))
	return found
}

func (r *repo) loadIndex() {
	r.seed = maphash.MakeSeed()
	idSize := 20
	if regexp.MustCompile(`(?i)objectformat\s*=\s*"?sha256`).Match(r.read(r.common, "config", 1<<20)) {
		idSize = 32
	}
	var parent []byte
	add := func(path []byte) {
		r.tracked = append(r.tracked, maphash.Bytes(r.seed, path))
		if dir := path[:bytes.LastIndexByte(path, '/')+1]; !bytes.Equal(dir, parent) {
			parent = append(parent[:0], dir...)
			for i, b := range dir {
				if b == '/' {
					r.tracked = append(r.tracked, maphash.Bytes(r.seed, dir[:i]))
				}
			}
		}
	}
	// A split index keeps most paths in a second file. To take too many only saves more.
	entries, _ := os.ReadDir(r.git)
	for _, e := range entries {
		if e.Name() == "index" || strings.HasPrefix(e.Name(), "sharedindex.") {
			if f, ok := openRegular(filepath.Join(r.git, e.Name())); ok {
				gitindex.Scan(io.LimitReader(f, 1<<30), idSize, func(path, _ []byte) { add(path) })
				f.Close()
			}
		}
	}
	slices.Sort(r.tracked)
}
