package warden

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/internal/gitindex"
)

// index is what a repository tracks, of the paths that were asked about.
type index struct {
	stamps stamps
	// blobs has the object id of each such path, or nil if it is not tracked.
	blobs map[string][]byte
}

// readIndex looks paths up, which are relative to the work tree. It runs no git, which would obey the repository's config.
func readIndex(gitDir string, paths []string) *index {
	x := &index{stamps{}, map[string][]byte{}}
	for _, path := range paths {
		x.blobs[path] = nil
	}
	idSize := sha1.Size
	settings, _ := parseConfig(readSmall(filepath.Join(commonDir(gitDir), "config")))
	if slices.ContainsFunc(settings, func(s setting) bool { return s.name() == "extensions.objectformat" && s.value == "sha256" }) {
		idSize = sha256.Size
	}
	// A split index keeps most entries in a shared one.
	var files []string
	_ = list(gitDir, func(name []byte, _ bool, _ uint64) {
		if bytes.HasPrefix(name, []byte("sharedindex.")) {
			files = append(files, string(name))
		}
	})
	for _, name := range append(files, "index") {
		path := filepath.Join(gitDir, name)
		x.stamps.take(path)
		if file, err := openFile(path); err == nil {
			gitindex.Scan(file, idSize, func(path, id []byte) {
				if _, wanted := x.blobs[string(path)]; wanted && id != nil {
					x.blobs[string(path)] = slices.Clone(id)
				}
			})
			file.Close()
		}
	}
	return x
}

// isBlob reports whether id is that of a file's content, with either kind of line end.
func isBlob(id, content []byte) bool {
	return slices.ContainsFunc([][]byte{content, bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))}, func(content []byte) bool {
		hash := sha1.New()
		if len(id) == sha256.Size {
			hash = sha256.New()
		}
		fmt.Fprintf(hash, "blob %d\x00%s", len(content), content)
		return bytes.Equal(hash.Sum(nil), id)
	})
}

// gitDirOf returns the git folder that a .git is or points to, or nothing.
func gitDirOf(dotGit string) string {
	if lstat(dotGit).isDir() {
		return dotGit
	}
	if lstat(dotGit).isLink() {
		real, _ := filepath.EvalSymlinks(dotGit)
		return real
	}
	if target, ok := strings.CutPrefix(strings.TrimRight(string(readSmall(dotGit)), "\r\n"), "gitdir: "); ok {
		return from(filepath.Dir(dotGit), target)
	}
	return ""
}

func commonDir(gitDir string) string {
	return from(gitDir, strings.TrimSpace(string(readSmall(filepath.Join(gitDir, "commondir")))))
}

// from makes a path absolute, by its text alone.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
