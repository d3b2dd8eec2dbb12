package diagnostics

import (
	"context"
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/catalog/checkers"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/search"
)

// The bounds of one call.
const (
	maxPaths    = 500
	maxProjects = 10
)

type projectID struct{ language, root string }

// project is a folder that one checker is run in, with the files in it that a call concerns.
type project struct {
	projectID
	checkers.Language
	granted scope.Scope
	// top is the granted folder that holds it, above which nothing is looked for.
	top   string
	files []string
}

func (p project) shown() string {
	if p.root == p.granted.Workspace {
		return "the " + p.language + " project"
	}
	return "the " + p.language + " project " + p.granted.Show(p.root)
}

// upwards returns the nearest folder, from dir to top, that has one of these files, and that file.
func upwards(dir, top string, names ...string) (folder, file string) {
	for ; ; dir = filepath.Dir(dir) {
		for _, name := range names {
			if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
				return dir, filepath.Join(dir, name)
			}
		}
		if len(dir) <= len(top) || dir == filepath.Dir(dir) {
			return "", ""
		}
	}
}

// gathering sorts files into projects.
type gathering struct {
	granted  scope.Scope
	setting  checkers.Setting
	projects []project
	// roots remembers the root for a language in a folder.
	roots map[projectID]string
	over  bool
}

// add takes a path that is absolute and free of links, and reports whether a checker covers it.
func (g *gathering) add(path string) (covered bool) {
	tops := append([]string{g.granted.Workspace}, g.granted.Write...)
	at := slices.IndexFunc(tops, func(top string) bool { _, ok := scope.Within(top, filepath.Dir(path)); return ok })
	if at < 0 || tops[at] == g.granted.Scratch {
		return false
	}
	for _, name := range slices.Sorted(maps.Keys(g.setting.Languages)) {
		p := project{projectID: projectID{language: name}, Language: g.setting.Languages[name], granted: g.granted, top: tops[at]}
		if !p.Covers(path) {
			continue
		} else if p.root = g.rootOf(p, filepath.Dir(path)); p.root == "" {
			continue
		}
		known := slices.IndexFunc(g.projects, func(other project) bool { return other.projectID == p.projectID })
		if covered = true; known < 0 && len(g.projects) == maxProjects {
			g.over = true
			continue
		} else if known < 0 {
			known, g.projects = len(g.projects), append(g.projects, p)
		}
		g.projects[known].files = append(g.projects[known].files, path)
	}
	return covered
}

func (g *gathering) rootOf(p project, dir string) string {
	root, known := g.roots[projectID{p.language, dir}]
	if !known {
		// A script needs no project.
		if root, _ = upwards(dir, p.top, p.Roots...); root == "" && (len(p.Roots) == 0 || p.language == "python") {
			root = p.top
		}
		g.roots[projectID{p.language, dir}] = root
	}
	return root
}

// edited finds the projects of files that may not be there yet. It passes over the rest.
func edited(granted scope.Scope, setting checkers.Setting, paths []string) []project {
	g := gathering{granted: granted, setting: setting, roots: map[projectID]string{}}
	for _, path := range paths {
		if place, err := granted.ForRead(path); err == nil {
			place.Close()
			g.add(place.Path)
		}
	}
	return g.projects
}

// askedFor finds the projects of files and of what is in folders, and words what will not be checked.
func askedFor(ctx context.Context, granted scope.Scope, setting checkers.Setting, paths []string) (_ []project, troubles []string, _ error) {
	g := gathering{granted: granted, setting: setting, roots: map[projectID]string{}}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, path := range paths {
		place, err := granted.ForRead(path)
		if err != nil {
			return nil, nil, err
		}
		switch {
		case place.Info == nil:
			err = place.Fail(fs.ErrNotExist)
		case place.Info.IsDir():
			_, err = search.EachFile(ctx, granted, place, func(file search.Visited) {
				if full := absolute(granted, file); !isOthers(strings.TrimPrefix(full, place.Path)) {
					g.add(full)
				}
			})
		case !g.add(place.Path):
			troubles = append(troubles, place.Shown+" was not checked: no checker is set for its kind, or it is in no project (such as go.mod, tsconfig.json or Cargo.toml marks).")
		}
		if place.Close(); err != nil {
			return nil, nil, err
		}
	}
	if g.over {
		troubles = append(troubles, fmt.Sprintf("Only the first %d projects were checked. Name the others.", maxProjects))
	}
	return g.projects, troubles, nil
}

func absolute(granted scope.Scope, file search.Visited) string {
	if path := filepath.FromSlash(file.Path()); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(granted.Workspace, file.Path())
}

// isOthers reports whether a path leads through a folder of dependencies or samples.
func isOthers(path string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), func(name string) bool {
		return slices.Contains([]string{"node_modules", "vendor", "testdata", "site-packages", "target"}, name)
	})
}

// stamp is zero for a file that is not there.
type stamp struct{ size, modified int64 }

// state tells whether a project has changed, at the cost of no more than a listing.
type state struct {
	// sum is of the stamps of its sources and manifests. It is never zero.
	sum uint64
	// files has those that the call names, and ignored those among them that the listing passed over.
	files   map[string]stamp
	ignored []string
}

var manifests = []string{".json", ".toml", ".yaml", ".lock", ".sum", ".work", ".cfg", ".ini"}

// state is taken before a run, so that a change during it shows the next time.
func (p project) state(ctx context.Context, from source) state {
	now, unlisted := state{files: map[string]stamp{}}, map[string]bool{}
	for _, file := range p.files {
		now.files[file] = stamp{}
		if info, err := os.Stat(file); err == nil {
			now.files[file], unlisted[file] = stamp{info.Size(), info.ModTime().UnixNano()}, true
		}
	}
	sum, all := fnv.New64a(), p.granted
	all.Barred = nil // the checker reads those too
	if place, err := all.ForRead(p.root); err == nil {
		defer place.Close()
		if !from.byFile() && place.Info != nil && place.Info.IsDir() {
			_, _ = search.EachFile(ctx, all, place, func(file search.Visited) { // what cannot be listed is among the ignored
				if p.Covers(file.Name()) || slices.Contains(manifests, filepath.Ext(file.Name())) {
					info, _ := file.Stamp()
					fmt.Fprintln(sum, file.Path(), info)
					delete(unlisted, absolute(all, file))
				}
			})
		}
	}
	now.sum, now.ignored = sum.Sum64()|1, slices.Collect(maps.Keys(unlisted))
	return now
}
