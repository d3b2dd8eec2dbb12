package survey

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/sandbox"
)

// maxNamedPaths bounds the paths of one worker, each of which is a mount.
const maxNamedPaths = 256

func reaches(q sandbox.Query) (named map[string]sandbox.Reach, err error) {
	if len(q.Named) == 0 {
		return nil, nil
	} else if err := json.Unmarshal(q.Named, &named); err != nil {
		return nil, fmt.Errorf("cannot read the extensions' paths: %w", err)
	}
	return named, nil
}

// absolute reads a path as the settings have it. It is not cleaned: a link may precede "..".
func absolute(f *sandbox.Facts, path string) string {
	const sep = string(filepath.Separator)
	if path == "~" || strings.HasPrefix(path, "~/") {
		if f.UserHome == "" {
			return path
		}
		return f.UserHome + path[1:]
	} else if filepath.IsAbs(path) {
		return path
	}
	return cmp.Or(f.Origin, f.Workspace) + sep + path
}

// written notes where extensions can write, so that no later step trusts a link or a program there.
func written(f *sandbox.Facts, q sandbox.Query) error {
	named, err := reaches(q)
	for _, worker := range slices.Sorted(maps.Keys(named)) {
		for _, path := range named[worker].Write {
			// One that could never be granted has never been written.
			if real, err := Resolve(absolute(f, path), f.Writable()); err == nil && !sandbox.Within(real, f.Writable()...) {
				if _, err := mayWrite(f, q, real); err == nil {
					f.Apart.Written = append(f.Apart.Written, real)
				}
			}
		}
	}
	if err != nil || len(f.Apart.Written) == 0 {
		return err
	}
	for _, path := range slices.Concat([]string{q.Workspace}, q.AllowRead, q.AllowWrite) {
		if _, err := Resolve(path, f.Apart.Written); err != nil {
			return fmt.Errorf("cannot use %q: %w", path, err)
		}
	}
	return nil
}

// mayWrite says why no extension may write a path, or else what must be frozen in it.
func mayWrite(f *sandbox.Facts, q sandbox.Query, real string) ([]string, error) {
	if err := tooGeneral(real); err != nil {
		return nil, err
	} else if sandbox.Within(real, systemPaths...) || slices.ContainsFunc(systemPaths, func(path string) bool { return sandbox.Within(path, real) }) {
		return nil, errors.New("it holds parts of the system, which every sandbox runs")
	} else if slices.Contains(strings.Split(real, string(filepath.Separator)), ".git") {
		return nil, errGitFolder
	}
	alone := sandbox.Facts{Workspace: real, CacheDir: f.CacheDir}
	q.Own = append(slices.Clip(q.Own), q.CacheDir)
	if err := own(&alone, q); err != nil {
		return nil, err
	}
	repos := gitWalk{writable: []string{real}}
	if isDir(real) {
		for _, dir := range append(nestedTrees(real), real) {
			repos.visit(dir, ".git")
		}
	}
	return append(alone.Frozen, repos.seen...), repos.err
}

var errGitFolder = errors.New("it belongs to a git repository's own folder, or holds its hooks")

// extensions resolves each Reach. A fault in one stops only its own worker.
func (s *finder) extensions() {
	named, _ := reaches(s.query) // an earlier step has read them
	for worker, reach := range named {
		facts, err := s.extension(worker, reach)
		if err != nil {
			facts = sandbox.NamedFacts{Fault: err.Error()}
		}
		if s.facts.Apart.Named == nil {
			s.facts.Apart.Named = map[string]sandbox.NamedFacts{}
		}
		s.facts.Apart.Named[worker] = facts
	}
}

func (s *finder) extension(worker string, reach sandbox.Reach) (n sandbox.NamedFacts, err error) {
	if !filepath.IsLocal(worker) || worker == "." || filepath.Base(worker) != worker {
		return n, fmt.Errorf("cannot use %.80q as a worker's name", worker)
	} else if len(reach.Read)+len(reach.Write) > maxNamedPaths {
		return n, fmt.Errorf("its settings name more than %d paths", maxNamedPaths)
	}
	// What is found for one worker is no other's.
	facts, mine := *s.facts, *s
	facts.Links, facts.Build.Paths, facts.Build.Secrets = slices.Clone(facts.Links), slices.Clone(facts.Build.Paths), slices.Clone(facts.Build.Secrets)
	mine.facts, mine.build, mine.visited = &facts, &facts.Build, maps.Clone(s.visited)

	for _, path := range reach.Read {
		real, err := mine.named(path)
		if err != nil {
			return n, fmt.Errorf("cannot let it read %q: %w", path, err)
		}
		n.Read = append(n.Read, real)
	}
	for _, path := range reach.Write {
		real, err := mine.named(path)
		var frozen []string
		if err == nil {
			frozen, err = mayWrite(&facts, s.query, real)
		}
		if err == nil && sandbox.Within(real, slices.Concat(facts.Frozen, facts.Repos.Frozen, facts.Repos.Guarded)...) {
			err = errors.New("it holds Bulkhead's programs, or what your git runs")
		}
		if err != nil {
			return n, fmt.Errorf("cannot let it write %q: %w", path, err)
		}
		n.Write, n.Frozen = append(n.Write, real), append(n.Frozen, frozen...)
	}
	if reach.Program == "" {
		return n, nil
	}
	if err := mine.command(reach.Program, &n); err != nil {
		return n, fmt.Errorf("cannot run %q: %w", reach.Program, err)
	} else if err := mine.script(reach.Script, &n); err != nil {
		return n, fmt.Errorf("cannot run %q: %w", reach.Script, err)
	}
	n.Links = facts.Links
	n.Secrets = slices.DeleteFunc(facts.Build.Secrets, func(path string) bool { return slices.Contains(s.build.Secrets, path) })
	n.Installed = append(n.Installed, slices.DeleteFunc(facts.Build.Paths, func(path string) bool { return slices.Contains(s.build.Paths, path) })...)
	return n, s.settle(worker, nil)
}

// inWorktree is where a path of the user's own workspace lies in the worktree that has taken its place.
func inWorktree(f *sandbox.Facts, path string) string {
	if clean := filepath.Clean(path); f.Origin != "" && sandbox.Within(clean, f.Origin) {
		return f.Workspace + clean[len(f.Origin):]
	}
	return path
}

// named resolves one path of an extension's.
func (s *finder) named(path string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	f := s.facts
	path = inWorktree(f, absolute(f, path))
	real, err := Resolve(path, s.writable)
	if err != nil {
		return "", err
	} else if sandbox.Within(real, f.Own...) {
		return "", errors.New("it is one of Bulkhead's own paths, or lies in one")
	} else if f.Origin != "" && sandbox.Within(real, f.Origin) {
		return "", errors.New("it leads out of the worktree, into your own workspace")
	}
	for _, r := range f.Repos.List {
		if sandbox.Within(real, r.Common, r.Dir) {
			return "", errGitFolder
		}
	}
	if !strings.Contains(path, "..") {
		addLink(f, filepath.Clean(path), real)
	}
	return real, tooGeneral(real)
}

// command shows the installation of an extension's program, and finds its PATH.
func (s *finder) command(program string, n *sandbox.NamedFacts) error {
	f := s.facts
	// What a worker put on PATH would run with this one's secrets. Its own home is moved in later.
	n.Path = slices.DeleteFunc(slices.Clone(f.Path), func(dir string) bool { return s.trusted(dir) == "" && !sandbox.Within(dir, f.Home) })
	if filepath.Base(program) == program {
		if s.onPath(program) == "" && f.OS == "linux" {
			return errors.New("no such program is in a folder of PATH that is safe from workers\nInstall it, or give its whole path.")
		}
		return nil
	}
	path := inWorktree(f, absolute(f, program))
	if info, err := os.Stat(path); err != nil {
		return errors.Unwrap(err)
	} else if !info.Mode().IsRegular() || info.Mode()&0o111 == 0 && f.OS != "windows" {
		return errors.New("it is not an executable file")
	}
	if s.trusted(path) == "" {
		return s.exposedProgram(path, n)
	}
	// The name that it is called by may lie in another installation than its file, as in a venv.
	dir := s.reach(filepath.Dir(path))
	if filepath.Base(dir) == "bin" && s.installation(filepath.Dir(dir)) {
		s.withholdUnder([]string{filepath.Dir(dir)})
		n.Path = append([]string{dir}, n.Path...)
	}
	real := s.reach(path)
	// A package's own dependencies lie beside it.
	if top, _, ok := strings.Cut(real, "/node_modules/"); ok {
		s.show(top + "/node_modules")
	} else if hasAny(filepath.Dir(real), "resources.pak", "headless_lib_data.pak") { // and so do Chromium's
		s.show(filepath.Dir(real))
	}
	if !s.program(path) && !s.shown(real) { // the user has named it, whatever it holds
		s.build.Paths = append(s.build.Paths, real)
	}
	return nil
}

// script shows the file that an extension's program interprets. A folder is never shown for it, but for the packages that it is one of.
func (s *finder) script(script string, n *sandbox.NamedFacts) error {
	path := inWorktree(s.facts, absolute(s.facts, script))
	if info, err := os.Stat(path); script == "" || err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // the interpreter says what is wrong
	} else if s.trusted(path) == "" {
		return s.exposedProgram(path, n)
	}
	real, err := s.named(path)
	if top, _, ok := strings.Cut(real, "/node_modules/"); ok {
		s.show(top + "/node_modules")
	}
	if err == nil && !s.shown(real) && !sandbox.Within(real, slices.Concat(n.Read, n.Write)...) {
		n.Installed = append(n.Installed, real)
	}
	return err
}

// exposedProgram shows a program that a worker could have written, as one file. Nothing in it or around it decides a mount.
func (s *finder) exposedProgram(path string, n *sandbox.NamedFacts) error {
	real, err := Resolve(path, s.writable)
	switch {
	case sandbox.Within(real, s.facts.Own...):
		return errors.New("it is one of Bulkhead's own paths, or lies in one")
	case sandbox.Within(real, slices.Concat(n.Read, n.Write)...) && (err == nil || errors.Is(err, errLink)):
		return nil // it is there already, and a link leads only to what else is
	case errors.Is(err, errLink):
		return errors.New("a link on the way to it is in a folder that workers can write\nLet it read that folder, or name the link's target.")
	case err == nil:
		real, err = s.named(path)
		n.Installed = append(n.Installed, real)
	}
	return err
}
