package survey

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/sandbox"
)

// trail is where a path leads, and by which links. It is empty for a path that
// is absent, or that a worker could have written.
type trail struct {
	real  string
	links []sandbox.Link
}

func (s *finder) trusted(path string) string { return s.trace(path).real }

// trace looks at each folder once, since many paths share them.
func (s *finder) trace(path string) trail {
	if !filepath.IsAbs(path) {
		return trail{}
	}
	t, known := s.traced[path]
	if !known {
		t = s.step(path)
		s.traced[path] = t
	}
	if sandbox.Within(t.real, s.writable...) || sandbox.Within(t.real, s.facts.Own...) || sandbox.Within(t.real, "/proc", "/dev", "/sys") {
		return trail{}
	}
	return t
}

func (s *finder) step(path string) trail {
	info, err := os.Lstat(path)
	if err != nil {
		return trail{}
	}
	if dir := filepath.Dir(path); !isLink(path, info) && dir != path && path == filepath.Clean(path) {
		if t := s.trace(dir); t.real != "" {
			if real, err := spelled(filepath.Join(t.real, filepath.Base(path))); err == nil {
				return trail{real, t.links}
			}
		}
		return trail{}
	}
	var t trail
	if t.real, err = follow(path, s.writable, func(l sandbox.Link) { t.links = append(t.links, l) }); err != nil {
		return trail{}
	}
	// Another project's worker may have made the link, as in an active .venv.
	for _, l := range t.links {
		if project := s.formerWorkspace(l.Path); project != "" && !sandbox.Within(t.real, project) && !s.shown(t.real) {
			return trail{}
		}
	}
	return t
}

// formerWorkspace returns the folder above path that a session has had as its
// workspace, if any. A session that had the whole home could change PATH itself.
func (s *finder) formerWorkspace(path string) string {
	if sandbox.Within(path, s.facts.System...) {
		return ""
	}
	for dir := path; dir != filepath.Dir(dir) && !sandbox.Within(s.home, dir); dir = filepath.Dir(dir) {
		if isDir(projectDir(s.facts.CacheDir, dir)) {
			return dir
		}
	}
	return ""
}

// reach is trusted, and makes the name lead to the same place in the sandbox.
func (s *finder) reach(path string) string {
	t := s.trace(path)
	for _, l := range t.links {
		if !sandbox.Within(l.Path, s.facts.System...) {
			addLink(s.facts, l.Path, l.Target)
		}
	}
	return t.real
}

// read returns a file of the user's settings, or nothing.
func (s *finder) read(path string) string {
	return strings.ReplaceAll(readSmall(s.trusted(path)), "\r\n", "\n")
}

// tooWide reports whether a folder holds more than programs: the user's home
// or its general folders, the project, or Bulkhead's own state.
func (s *finder) tooWide(real string) bool {
	return slices.ContainsFunc(s.general, func(path string) bool { return sandbox.Within(path, real) })
}

// show lets the shell read path, and returns where it really is.
func (s *finder) show(path string) string {
	real := s.reach(path)
	if real == "" || s.tooWide(real) {
		return ""
	}
	if !s.shown(real) {
		s.build.Paths = append(s.build.Paths, real)
	}
	return real
}

func (s *finder) shown(real string) bool {
	return sandbox.Within(real, s.facts.System...) || sandbox.Within(real, s.build.Paths...)
}

// withhold hides the files that may hold tokens, where they lie in a folder
// that is shown and the user has not granted them.
func (s *finder) withhold(paths ...string) {
	for _, path := range paths {
		real := s.trusted(path)
		if real != "" && s.shown(real) && !sandbox.Within(real, s.facts.AllowRead...) && !slices.Contains(s.build.Secrets, real) && mayHoldLogin(real) {
			s.build.Secrets = append(s.build.Secrets, real)
		}
	}
}

// mayHoldLogin errs towards yes. It spares a warning where files cannot be hidden.
func mayHoldLogin(file string) bool {
	text := strings.ToLower(readSmall(file))
	return len(text) > maxFile/2 || strings.HasSuffix(file, ".password") || slices.ContainsFunc([]string{"auth", "token", "pass", "secret", "key", "@", "?", "/t/"},
		func(word string) bool { return strings.Contains(text, word) })
}
