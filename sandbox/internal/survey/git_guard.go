package survey

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/sandbox"
)

// guard keeps workers from changing what the user's git would find at path. It
// returns the path with no links, or nothing if it does not exist.
func (s *repoSurvey) guard(path string, folder bool) string {
	real, err := s.pastLinks(path)
	if err != nil && folder && s.open(real) && !sandbox.Within(real, s.f.Repos.Frozen...) && makeUnder(real, path) {
		// Git does not list an empty folder, and a mount needs one.
		real, err = s.pastLinks(path)
	}
	if err != nil && s.open(real) && !sandbox.Within(real, s.f.Repos.Frozen...) {
		s.note("all of %q is read-only: your git would trust %q, which leads to a missing file there\n"+
			"Make that file, or remove the setting or link that names it.", real, filepath.Clean(path))
	}
	s.freeze(real, path)
	if err != nil {
		return ""
	}
	return real
}

// makeUnder makes the folder path, which must not lead out of dir.
func makeUnder(dir, path string) bool {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	rel, err := filepath.Rel(dir, path)
	return err == nil && root.MkdirAll(rel, 0o777) == nil
}

// pastLinks resolves path, and holds every link on the way by freezing its folder.
// With an error it returns the last folder that it reached.
func (s *repoSurvey) pastLinks(path string) (string, error) {
	at, rest := split("", path)
	for links := 0; len(rest) > 0; {
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		if !exists(next) || links > maxLinks {
			return at, os.ErrNotExist
		}
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		s.freeze(at, path)
		var more []string
		at, more = split(at, target)
		rest, links = append(more, rest...), links+1
	}
	return at, nil
}

// open reports whether a worker could write path.
func (s *repoSurvey) open(path string) bool {
	return sandbox.Within(path, s.writable...) && !sandbox.Within(path, s.f.Git...)
}

// freeze makes path read-only for the sake of trusted, which is it or lies behind it.
func (s *repoSurvey) freeze(path, trusted string) {
	switch {
	case !s.open(path):
	case isDir(path) && sandbox.Within(s.f.Workspace, path):
		s.err = cmp.Or(s.err, fmt.Errorf("cannot keep %q read-only: a worker could make or replace it in %q\n"+
			"Your git takes hooks or config from that path, and runs them outside any sandbox.\n"+
			"Make it a plain file (an empty one will do) or a subfolder, or remove the setting or link that names it.", filepath.Clean(trusted), path))
	default:
		s.f.Repos.Frozen, s.f.Repos.Guarded = append(s.f.Repos.Frozen, path), append(s.f.Repos.Guarded, path)
	}
}

// guardHooks guards every folder that the user's git may take hooks from, and what those link to.
func (s *repoSurvey) guardHooks(r *sandbox.Repo, config []gitSetting) {
	// Hooks are shown only from the project's own folders.
	near := []string{r.Tree, r.Common}
	if filepath.Base(r.Common) == ".git" {
		near = append(near, filepath.Dir(r.Common))
	}
	own := filepath.Join(r.Common, "hooks")
	s.f.Repos.Guarded = append(s.f.Repos.Guarded, own)
	dirs := []string{own}
	for _, setting := range slices.Concat(s.global, config) {
		if setting.key() == "core.hookspath" && setting.value != "" {
			dirs = append(dirs, from(r.Tree, s.tilde(setting.value)))
		}
	}
	need := func(path string) bool {
		ok := sandbox.Within(path, near...) && !slices.Contains(near, path)
		if ok && !sandbox.Within(path, append(slices.Clone(s.writable), r.Common)...) {
			s.f.Repos.Needed = append(s.f.Repos.Needed, path)
		}
		return ok
	}
	for _, dir := range dirs {
		stubs := stubsOf(dir)
		if stubs != "" {
			s.makeStubs(r.Tree, stubs)
		}
		// Husky's stubs in .husky/_ run the scripts beside that folder.
		if filepath.Base(dir) == "_" {
			need(s.guard(filepath.Dir(dir), true))
		}
		real := s.guard(dir, true)
		if !isDir(real) {
			continue
		}
		shown := need(real)
		if stubs = s.follow(r.Tree, stubs); shown && isDir(stubs) && sandbox.Within(stubs, real) {
			r.Stubs = stubs
		}
		if shown && dir == own {
			r.Hooks = real
		}
		for _, entry := range firstEntries(real, 200) {
			if entry.Type()&os.ModeSymlink == 0 {
				continue
			}
			hook := filepath.Join(real, entry.Name())
			if target := s.guard(hook, false); shown && target != "" && !need(target) && !sandbox.Within(target, slices.Concat(s.f.System, s.f.AllowRead)...) {
				s.note("the hook %q does not run in the sandbox: it links to %q\nName that path with --allow-read.", hook, target)
			}
		}
		if last := dir == dirs[len(dirs)-1]; last && !shown && !sandbox.Within(real, slices.Concat(s.writable, s.f.System, s.f.AllowRead)...) {
			s.note("the hooks in %q do not run in the sandbox: they lie outside the project\nName that folder with --allow-read.", real)
		}
	}
}

// tilde expands a leading ~/ as git does.
func (s *repoSurvey) tilde(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(lookup(s.environ, "HOME"), rest)
	}
	return path
}
