package survey

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/sandbox"
)

// finder works out sandbox.BuildFacts. Whatever it cannot find or trust it
// leaves out, so a broken toolchain never keeps a session from starting.
type finder struct {
	facts *sandbox.Facts
	build *sandbox.BuildFacts
	query sandbox.Query
	// home is the user's real home folder, and project the parent of the private one.
	home, project string
	// general lists folders that hold far more than programs.
	writable, general []string
	// path is the part of PATH that no worker can write, resolved.
	path []string
	// visited holds the folders that have been looked through.
	visited map[string]bool
	// traced remembers where paths lead.
	traced map[string]trail
	// settings holds the user's settings less their secrets, by name in a home folder.
	settings map[string]string
	// questions are for the toolchains, if the query wants registries.
	questions []question
}

func toolchains(f *sandbox.Facts, q sandbox.Query) error {
	s := &finder{facts: f, build: &f.Build, query: q, project: filepath.Dir(f.Home), writable: f.Writable(),
		visited: map[string]bool{}, traced: map[string]trail{}, settings: map[string]string{}}
	if home, err := Resolve(s.getenv("HOME"), nil); err == nil {
		s.home = home
	}
	s.general = []string{s.home, f.Workspace, f.CacheDir, "/tmp", "/etc", "/run", "/var/tmp", "/opt", "/home"}
	for _, dir := range []string{s.xdg("CONFIG", ""), s.xdg("DATA", ""), s.xdg("CACHE", "")} {
		s.general = append(s.general, dir, s.trusted(dir))
	}
	if s.home != "" {
		s.general = append(s.general, filepath.Join(s.home, ".local", "share"))
	}
	if f.OS == "darwin" {
		s.general = append(append(s.general, macGeneral...), s.trusted(s.native("CONFIG", "")), s.trusted(s.native("CACHE", "")))
	}
	s.programs()
	s.golang()
	s.node()
	s.python()
	s.rust()
	s.java()
	s.compilers()
	s.library()
	s.seed(f.Home, s.settings)
	// What the project installs for itself comes after the user's own programs.
	for _, dir := range []string{".local/bin", "go/bin", ".cargo/bin"} {
		f.Path = append(f.Path, filepath.Join(f.Home, dir))
	}
	s.apart()
	f.Build.Registries = s.registries()
	f.Build.Root = s.projectRoot()
	return nil
}

// compilers passes on what C builds are steered by, under Nix and conda too.
func (s *finder) compilers() {
	if cc := cmp.Or(s.which("cc"), s.which("gcc"), s.which("clang")); cc != "" {
		s.found("c", prefixOf(cc))
	}
	s.pass("CC", "CXX", "AR", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH", "PKG_CONFIG_PATH",
		"CMAKE_PREFIX_PATH", "CONDA_PREFIX", "CONDA_BUILD_SYSROOT", "LOCALE_ARCHIVE", "NIX_LD", "NIX_LD_LIBRARY_PATH",
		"MACOSX_DEPLOYMENT_TARGET", "HOMEBREW_PREFIX", "HOMEBREW_CELLAR")
	for _, entry := range s.query.Environ {
		for _, prefix := range []string{"NIX_CC", "NIX_CFLAGS_", "NIX_LDFLAGS", "NIX_BINTOOLS", "NIX_PKG_CONFIG_"} {
			if strings.HasPrefix(entry, prefix) {
				s.build.Env = append(s.build.Env, entry)
			}
		}
	}
}

func (s *finder) found(name, root string) {
	s.facts.Toolchains = append(s.facts.Toolchains, sandbox.Toolchain{Name: name, Root: root})
}

func (s *finder) getenv(name string) string { return lookup(s.query.Environ, name) }

func (s *finder) setenv(name, value string) {
	if value != "" {
		s.build.Env = append(s.build.Env, name+"="+value)
	}
}

// pass gives the shell variables that hold no secret.
func (s *finder) pass(names ...string) {
	for _, name := range names {
		s.setenv(name, s.getenv(name))
	}
}

// inHome names a path in the user's home folder, by the name that the user knows.
func (s *finder) inHome(name string) string {
	if s.home == "" {
		return ""
	}
	return filepath.Join(s.getenv("HOME"), name)
}

// xdg names a path in the user's CONFIG, CACHE or DATA folder.
func (s *finder) xdg(kind, name string) string {
	if dir := s.getenv("XDG_" + kind + "_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, name)
	}
	usual := map[string]string{"CONFIG": ".config", "CACHE": ".cache", "DATA": ".local/share"}
	return s.inHome(filepath.Join(usual[kind], name))
}

// expandHome reads a leading ~ as the tools do.
func (s *finder) expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return s.inHome(rest)
	}
	return path
}

// entries lists the paths in a folder whose names match a pattern.
func entries(dir, pattern string) (paths []string) {
	listed, _ := os.ReadDir(dir) // a folder that cannot be read has nothing to offer
	for _, entry := range listed {
		if ok, _ := filepath.Match(pattern, entry.Name()); ok {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// hasAny reports whether dir holds one of names.
func hasAny(dir string, names ...string) bool {
	return dir != "" && slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

// prefixOf returns the folder above a program's own.
func prefixOf(program string) string {
	if program == "" {
		return ""
	}
	return filepath.Dir(filepath.Dir(program))
}
