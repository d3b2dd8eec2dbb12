package gitsync

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/sandbox/stamp"
)

// symbolic begins the value of a ref that names another.
const symbolic = "ref: "

// refSpaces are the refs that cross. Others, such as refs/replace, change what git shows.
var refSpaces = []string{"refs/heads/", "refs/tags/", "refs/remotes/", "refs/notes/"}

// values is all that crosses between two repositories, the index aside.
type values struct {
	Head  string
	Refs  map[string]string
	State map[string]string
	// Stash is oldest first.
	Stash []stashed
}

// change is one value that moved. An absent one is empty.
type change struct{ Name, Old, New string }

func changes(old, now map[string]string) (list []change) {
	for name, value := range now {
		if old[name] != value {
			list = append(list, change{name, old[name], value})
		}
	}
	for name, value := range old {
		if _, ok := now[name]; !ok {
			list = append(list, change{name, value, ""})
		}
	}
	slices.SortFunc(list, func(a, b change) int { return strings.Compare(a.Name, b.Name) })
	return list
}

// set stores a value, or removes an empty one.
func set(m map[string]string, name, value string) {
	if m[name] = value; value == "" {
		delete(m, name)
	}
}

func (v values) equal(other values) bool {
	return v.Head == other.Head && maps.Equal(v.Refs, other.Refs) && maps.Equal(v.State, other.State) && slices.Equal(v.Stash, other.Stash)
}

// commit is the commit that HEAD stands at, if there is one.
func (v values) commit() string {
	if branch, ok := strings.CutPrefix(v.Head, symbolic); ok {
		return v.Refs[branch]
	}
	return v.Head
}

// validRef is git-check-ref-format(1), for the refs that cross.
func validRef(name string) bool {
	if len(name) > 1000 || !slices.ContainsFunc(refSpaces, func(space string) bool { return strings.HasPrefix(name, space) }) ||
		strings.Contains(name, "..") || strings.Contains(name, "@{") || strings.HasSuffix(name, ".") ||
		strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r == 0x7f || strings.ContainsRune(`~^:?*[\`, r) }) {
		return false
	}
	return !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock")
	})
}

func (f folder) validValue(value string) bool {
	target, ok := strings.CutPrefix(value, symbolic)
	return ok && validRef(target) || f.isID(value)
}

func (f folder) validHead(value string) bool {
	return f.isID(value) || f.validValue(value) && strings.HasPrefix(value, symbolic+"refs/heads/")
}

func (f folder) values() (v values, err error) {
	if v.Head = strings.TrimSpace(readText(f.at("HEAD"))); !f.validHead(v.Head) {
		return v, fmt.Errorf("its HEAD reads %.60q, which is neither a branch nor a commit", v.Head)
	}
	if v.Refs, err = f.refs(); err != nil {
		return v, err
	}
	if v.Stash, err = f.stash(); err != nil {
		return v, err
	}
	v.State, err = f.state()
	return v, err
}

// refs reads the loose refs and then the packed ones, so that none is missed while git packs them.
func (f folder) refs() (map[string]string, error) {
	refs := map[string]string{}
	err := filepath.WalkDir(f.shared("refs"), func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) && path != f.shared("refs") {
			return nil
		} else if err != nil {
			return err
		}
		name := filepath.ToSlash(path[len(f.common)+1:])
		if entry.IsDir() || !validRef(name) {
			return nil
		}
		data, info, err := readFile(path, maxState)
		if value := strings.TrimSpace(string(data)); f.validValue(value) {
			refs[name] = value
		} else if info != nil {
			return fmt.Errorf("its ref %q is broken", name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	packed, _, err := readFile(f.shared("packed-refs"), maxFile)
	for line := range strings.Lines(string(packed)) {
		if id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); refs[name] == "" && f.isID(id) && validRef(name) {
			refs[name] = id
		}
	}
	return refs, err
}

// stamp marks all that values and the index are read from. Git writes a ref by renaming, which shows in its folder's time.
func (f folder) stamp(more ...string) stamp.Stamp {
	list := func() []string {
		paths := append([]string{f.at("HEAD"), f.at("index"), f.shared("packed-refs"), f.shared(stashLog)}, more...)
		_ = filepath.WalkDir(f.shared("refs"), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				paths = append(paths, path)
			}
			return nil
		})
		for _, name := range slices.Concat(stateFiles, stateFolders) {
			paths = append(paths, f.at(name))
		}
		for _, name := range stateFolders {
			entries, _ := os.ReadDir(f.at(name)) // there is seldom one
			for _, entry := range entries {
				paths = append(paths, f.at(name, entry.Name()))
			}
		}
		return paths
	}
	paths := list()
	if s := stamp.Take(paths...); slices.Equal(paths, list()) {
		return s
	}
	return stamp.Stamp{}
}
