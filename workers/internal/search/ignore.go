package search

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/internal/ignore"
	"bulkhead/workers/internal/text"
)

const maxIgnoreFile = ignore.MaxFile

// ignores are the rules in force in a folder. As in ripgrep, any .ignore
// overrides any .gitignore, which overrides .git/info/exclude.
type ignores struct{ own, git *ignore.Rules }

func (in ignores) empty() bool { return in.own == nil && in.git == nil }

// excludes judges a path, given as its names, whose folder is not excluded.
func (in ignores) excludes(names []string, isDir bool) bool {
	excluded, matched := in.own.Judge(names, isDir)
	if !matched {
		excluded, _ = in.git.Judge(names, isDir)
	}
	return excluded
}

// load adds the ignore files of one folder to those of its parents.
func (w *walker) load(at level, has func(name string) bool) ignores {
	add := func(outer *ignore.Rules, name string) *ignore.Rules {
		body, err := w.readIgnoreFile(filepath.Join(at.path, name), !strings.Contains(name, "/"))
		if err != nil {
			w.skipped.addError("the rules in "+at.prefix+name, err)
		}
		return outer.With(body, strings.Count(at.prefix, "/"))
	}
	in := at.ignores
	if has(".git") {
		in.git = add(nil, ".git/info/exclude") // Git's rules do not reach into another repository.
	}
	if has(".gitignore") {
		in.git = add(in.git, ".gitignore")
	}
	if has(".ignore") {
		in.own = add(in.own, ".ignore")
	}
	return in
}

// inherited loads the rules of the folders from the workspace down to the parent of rel.
func (w *walker) inherited(rel string) ignores {
	at := level{path: w.granted.Workspace}
	for name := range strings.SplitSeq(filepath.ToSlash(rel), "/") {
		if place, err := w.granted.ForRead(at.path); err == nil {
			at.ignores = w.load(at, func(name string) bool {
				_, err := place.Dir.Lstat(name)
				return err == nil
			})
			place.Close()
		}
		at.path, at.prefix = filepath.Join(at.path, name), at.prefix+name+"/"
	}
	return at.ignores
}

// readIgnoreFile finds nothing where the scope refuses. Like git, it takes no
// link for an ignore file that is in the tree.
func (w *walker) readIgnoreFile(path string, inTree bool) (string, error) {
	granted := w.granted
	if gitDir := filepath.Dir(filepath.Dir(path)); !inTree {
		// A git folder is hidden for its tokens, but its ignore rules still apply.
		granted.Hidden = slices.DeleteFunc(slices.Clone(granted.Hidden), func(hidden string) bool { return hidden == gitDir })
	}
	place, err := granted.ForRead(path)
	if err != nil {
		return "", nil
	}
	defer place.Close()
	if place.Info == nil || !place.Info.Mode().IsRegular() || inTree && place.Path != path {
		return "", nil
	}
	file, err := place.Open(os.O_RDONLY)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, maxIgnoreFile+1))
	if err != nil {
		return "", err
	}
	if len(raw) > maxIgnoreFile {
		return "", errors.New("over the limit of 1 MiB")
	}
	body, _, err := text.Decode(raw)
	return body, err
}
