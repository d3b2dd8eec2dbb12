package scope

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/sandbox"
)

const (
	maxPath  = 4096
	maxLinks = 40
)

// ForRead finds a path that may be read. The caller closes the Place.
func (s Scope) ForRead(path string) (*Place, error) {
	r := resolver{scope: s, want: reading}
	place, err := r.resolve(path)
	if err != nil {
		return nil, err
	}
	if err := s.Bars()(place.Path); err != nil {
		place.Close()
		return nil, err
	}
	return place, nil
}

// ForWrite finds a path that may be changed, whether or not it exists yet.
// It changes nothing itself. The caller closes the Place.
func (s Scope) ForWrite(path string) (*Place, error) {
	r := resolver{scope: s, want: writing}
	place, err := r.resolve(path)
	if err != nil {
		return nil, err
	}
	if err := s.mayWrite(place.Path, r.throughGit); err != nil {
		place.Close()
		return nil, err
	}
	place.Alone = !sandbox.Within(filepath.Dir(place.Path), s.Write...)
	return place, nil
}

// resolver follows a path one name at a time, holding each folder open, and
// follows links by itself. It never asks the disk about a name outside the scope.
type resolver struct {
	scope Scope
	want  access

	at         string   // the folder reached so far, free of links
	dir        *os.Root // that folder, or nil while it is above the scope
	ahead      []string
	links      int
	throughGit bool
}

func (r *resolver) resolve(path string) (*Place, error) {
	switch {
	case len(path) > maxPath:
		return nil, fmt.Errorf("cannot %s: the path is longer than %d bytes", r.want, maxPath)
	case strings.ContainsRune(path, 0):
		return nil, fmt.Errorf("cannot %s %s: a path cannot hold a NUL", r.want, Quote(path))
	case path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/"):
		return nil, fmt.Errorf("cannot %s %s: ~ is not expanded\nGive an absolute path, or one relative to the workspace. The home folder is out of reach unless the user allows a part of it with --allow-%[1]s PATH.", r.want, Quote(path))
	}
	r.at = r.scope.Workspace
	plain, err := r.native(path)
	if err != nil {
		return nil, fmt.Errorf("cannot %s %s: %w", r.want, Quote(path), err)
	}
	place, err := r.walk(plain)
	if err != nil {
		r.hold(nil)
		return nil, err
	}
	place.Shown, place.want, place.HiddenIDs = r.scope.Show(place.Path), r.want, r.scope.HiddenIDs
	return place, nil
}

func (r *resolver) walk(path string) (*Place, error) {
	r.restart(path)
	for {
		if r.dir == nil && slices.Contains(r.scope.Read, r.at) {
			if place, err := r.enterScope(); place != nil || err != nil {
				return place, err
			}
		}
		if len(r.ahead) == 0 {
			return r.folder()
		}
		name := r.ahead[0]
		r.ahead = r.ahead[1:]
		if place, err := r.step(name); place != nil || err != nil {
			return place, err
		}
	}
}

// restart goes back to the top, to follow path and then what was still ahead.
func (r *resolver) restart(path string) {
	if !filepath.IsAbs(path) {
		path = r.at + separator + path
	}
	volume := filepath.VolumeName(path)
	names := strings.Split(filepath.ToSlash(path[len(volume):]), "/")
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || name == "." })
	r.ahead = append(names, r.ahead...)
	r.at = volume + separator
	r.hold(nil)
}

func (r *resolver) hold(dir *os.Root) {
	if r.dir != nil {
		r.dir.Close()
	}
	r.dir = dir
}

// enterScope opens an outermost granted path, whose parent no worker can change.
func (r *resolver) enterScope() (*Place, error) {
	info, err := os.Lstat(r.at)
	if err != nil {
		return nil, r.failed(r.at, err)
	}
	if !info.IsDir() {
		return r.file(r.at, info)
	}
	if r.dir, err = os.OpenRoot(r.at); err != nil {
		return nil, r.failed(r.at, err)
	}
	return nil, nil
}

// step takes one name. It returns a Place when the path ends short of a folder.
func (r *resolver) step(name string) (*Place, error) {
	if name == ".." {
		r.restart(filepath.Dir(r.at))
		return nil, nil
	}
	name, err := r.spelled(name)
	next := filepath.Join(r.at, name)
	r.throughGit = r.throughGit || IsGit(name)
	if r.scope.Hides(next) {
		return nil, r.scope.hidden(r.want, r.whole(next))
	}
	if err != nil {
		return nil, r.failed(next, err)
	}
	if r.dir == nil {
		leadsIn := func(granted string) bool { _, ok := Within(next, granted); return ok }
		if !slices.ContainsFunc(r.scope.Read, leadsIn) {
			return nil, r.scope.outside(r.want, r.whole(next))
		}
		r.at = next
		return nil, nil
	}
	info, err := r.dir.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !slices.Contains(r.ahead, ".."):
		return r.missing(name)
	case err != nil:
		return nil, r.failed(next, err)
	case r.isLink(name, info):
		return nil, r.follow(name)
	case !info.IsDir():
		return r.file(next, info)
	}
	dir, err := Enter(r.dir, name, info)
	if err != nil {
		return nil, r.failed(next, err)
	}
	r.hold(dir)
	r.at = next
	return nil, nil
}

func (r *resolver) follow(name string) error {
	target, err := r.dir.Readlink(name)
	if err == nil {
		target, err = r.native(target)
	}
	if r.links++; r.links > maxLinks {
		err = errors.New("too many links, or a loop of them")
	}
	if err != nil {
		return r.failed(filepath.Join(r.at, name), err)
	}
	r.restart(target)
	return nil
}

func (r *resolver) folder() (*Place, error) {
	if r.dir == nil {
		return nil, r.scope.outside(r.want, r.at)
	}
	info, err := r.dir.Stat(".")
	if err != nil {
		return nil, r.failed(r.at, err)
	}
	return &Place{Path: r.at, Info: info, Dir: r.dir, Name: "."}, nil
}

func (r *resolver) file(path string, info fs.FileInfo) (*Place, error) {
	if len(r.ahead) > 0 {
		return nil, r.failed(r.whole(path), fmt.Errorf("%s is %w", r.scope.Show(path), ErrNotFolder))
	}
	if r.scope.hidesFile(info) {
		return nil, r.scope.hidden(r.want, path)
	}
	return &Place{Path: path, Info: info, Dir: r.dir, Name: filepath.Base(path)}, nil
}

func (r *resolver) missing(name string) (*Place, error) {
	path := r.whole(filepath.Join(r.at, name))
	if r.scope.Hides(path) {
		return nil, r.scope.hidden(r.want, path)
	}
	names := append([]string{name}, r.ahead...)
	return &Place{Path: path, Dir: r.dir, Name: names[len(names)-1], Missing: names[:len(names)-1]}, nil
}

// whole adds to path the names that are still ahead.
func (r *resolver) whole(path string) string {
	return filepath.Join(path, filepath.Join(r.ahead...))
}

func (r *resolver) failed(path string, err error) error {
	return fmt.Errorf("cannot %s %s: %w", r.want, r.scope.Show(path), Cause(err))
}
