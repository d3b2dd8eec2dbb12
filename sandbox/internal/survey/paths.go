package survey

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"bulkhead/sandbox"
)

const (
	usualPath = "/usr/local/bin:/usr/bin:/bin"
	maxLinks  = 40
	// maxFile bounds the small files that a survey reads.
	maxFile = 64 << 10
)

var errLink = errors.New("a link in a folder that workers can write")

// Resolve returns path with its links resolved, but refuses a link that lies
// under one of untrusted. With an error it returns the last folder it reached.
func Resolve(path string, untrusted []string) (string, error) {
	return follow(path, untrusted, func(sandbox.Link) {})
}

// follow is Resolve, and reports each link on the way.
func follow(path string, untrusted []string, passed func(sandbox.Link)) (string, error) {
	if !filepath.IsAbs(path) {
		return "", errors.New("it is not an absolute path")
	}
	at, rest := split("", path)
	for links := 0; len(rest) > 0; {
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		if err != nil {
			at, _ = spelled(at)
			return at, errors.Unwrap(err) // the caller names the path
		}
		if !isLink(next, info) {
			at = next
			continue
		}
		if at, _ = spelled(at); sandbox.Within(at, untrusted...) {
			return at, fmt.Errorf("%q is %w\nName its target instead.", next, errLink)
		}
		if links++; links > maxLinks {
			return at, syscall.ELOOP
		}
		target, err := os.Readlink(next)
		if err != nil {
			return at, err
		}
		passed(sandbox.Link{Path: next, Target: target})
		var more []string
		at, more = split(at, target)
		rest = append(more, rest...)
	}
	return spelled(at)
}

// split returns where a walk of path from dir begins, and its steps.
func split(dir, path string) (string, []string) {
	const sep = string(filepath.Separator)
	if volume := filepath.VolumeName(path); filepath.IsAbs(path) {
		dir, path = volume+sep, path[min(len(volume)+1, len(path)):]
	}
	return dir, strings.Split(filepath.FromSlash(path), sep)
}

// SearchPath returns the absolute entries of the user's PATH.
func SearchPath(environ []string) []string {
	var dirs []string
	for _, dir := range filepath.SplitList(cmp.Or(lookup(environ, "PATH"), usualPath)) {
		if filepath.IsAbs(dir) {
			dirs = append(dirs, filepath.Clean(dir))
		}
	}
	return dirs
}

// Trusted resolves path, if no worker could have written it or a link to it.
func Trusted(f sandbox.Facts, path string) (string, bool) {
	real, err := Resolve(path, f.Writable())
	return real, err == nil && !sandbox.Within(real, f.Writable()...)
}

// lookup returns the value in the last of lines that reads name=value.
func lookup(lines []string, name string) string {
	for _, line := range slices.Backward(lines) {
		if key, value, ok := strings.Cut(line, "="); ok && strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// readSmall returns the start of a plain file, or nothing. A worker may have
// put a link or a pipe in its place.
func readSmall(path string) string {
	seen, err := os.Lstat(path)
	if err != nil || !seen.Mode().IsRegular() {
		return ""
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !os.SameFile(seen, opened) {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(file, maxFile)) // a part serves as well
	return strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
