package survey

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"bulkhead/sandbox"
)

// maxLoose bounds the entries taken from a folder that is no installation's.
const maxLoose = 512

// installed lists the parts of an installation that programs need. Settings,
// and so tokens, are kept in the others: etc, conf, var, conda-meta and the top.
var installed = []string{"bin", "sbin", "lib", "lib64", "libexec", "include", "share", "boot", "pyvenv.cfg",
	"ssl", "compiler_compat", "x86_64-conda-linux-gnu", "aarch64-conda-linux-gnu", "Cellar", "opt",
	// Homebrew's frameworks, and the parts of Python's own.
	"Frameworks", "Python", "Resources", "Headers"}

// programs shows what is on the user's PATH.
func (s *finder) programs() {
	var path []string
	for _, dir := range s.facts.Path {
		// Windows' folders under WSL are slow to list, and their programs cannot run here.
		if sandbox.Within(dir, "/mnt/c") {
			continue
		}
		real := s.reach(dir)
		if real == "" {
			path = append(path, dir) // it may lie in the workspace
		} else if !slices.Contains(s.path, real) {
			s.path, path = append(s.path, real), append(path, real)
		}
	}
	if s.facts.Path = path; s.nativePrograms() {
		return
	}
	for _, dir := range s.path {
		s.folder(dir)
	}
}

// folder shows the programs in one folder of PATH.
func (s *finder) folder(dir string) {
	switch {
	case dir == "/usr/local/bin" && sandbox.Within(dir, s.facts.System...):
		// An administrator links programs here from /opt.
		listed, _ := os.ReadDir(dir)
		for _, entry := range listed {
			link := filepath.Join(dir, entry.Name())
			if entry.Type()&fs.ModeSymlink == 0 {
				continue
			}
			if target, _ := os.Readlink(link); filepath.IsAbs(target) && !s.shown(target) {
				s.program(link)
			}
		}
	case sandbox.Within(dir, s.facts.System...), s.tooWide(dir), s.manager(dir):
	case filepath.Base(dir) == "bin" && s.installation(filepath.Dir(dir)):
	default:
		s.loose(dir)
	}
}

// loose shows a folder such as ~/bin: whole if it holds only programs that may
// be shown, and else those programs one by one.
func (s *finder) loose(dir string) {
	listed, _ := os.ReadDir(dir)
	whole, mark := len(listed) <= maxLoose, len(s.build.Paths)
	for _, entry := range listed[:min(len(listed), maxLoose)] {
		path := filepath.Join(dir, entry.Name())
		// Installers such as uv's leave these to set PATH.
		shown := s.program(path) || slices.Contains([]string{"env", "env.fish"}, entry.Name()) && entry.Type().IsRegular() && !spellsToken(readSmall(path))
		whole = whole && (shown || entry.Type()&fs.ModeSymlink != 0)
	}
	if whole {
		others := slices.DeleteFunc(s.build.Paths[mark:], func(path string) bool { return sandbox.Within(path, dir) })
		s.build.Paths = append(s.build.Paths[:mark], others...)
		s.show(dir)
	}
}

// program shows one program, with the installation that it belongs to.
func (s *finder) program(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return false
	}
	real := s.reach(path)
	if real == "" {
		return false
	}
	if prefix, _, ok := strings.Cut(real, "/lib/node_modules/"); ok {
		s.show(prefix + "/lib/node_modules")
	} else if filepath.Base(filepath.Dir(real)) == "bin" && !s.shown(real) {
		s.installation(prefixOf(real))
	}
	if s.shown(real) {
		return true
	}
	script, ok := scriptOf(real)
	if !ok || script != "" && spellsToken(script) {
		return false
	}
	s.build.Paths = append(s.build.Paths, real)
	// The launchers that pip and pipx write name their own Python.
	line, _, _ := strings.Cut(script, "\n")
	if words := strings.Fields(strings.TrimPrefix(line, "#!")); len(words) > 0 && !s.visited[words[0]] {
		s.visited[words[0]] = true
		s.installation(filepath.Dir(s.reach(filepath.Dir(words[0]))))
		s.program(words[0])
	}
	return true
}

// scriptOf returns a script's text, and nothing for a compiled program. It
// refuses any other file: on some file systems every file is executable.
func scriptOf(path string) (string, bool) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer file.Close()
	var magic [4]byte
	if _, err := io.ReadFull(file, magic[:]); err != nil || string(magic[:2]) != "#!" {
		return "", isCompiled(string(magic[:]))
	}
	rest, err := io.ReadAll(io.LimitReader(file, maxFile))
	return string(magic[:]) + string(rest), err == nil
}

var literalSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\w*["']?\s*[=:]\s*|\s+)["']?[\w+/.~-]*\d[\w+/.~-]{4,}|^\w*=["']?[\w+~-]{6,}|^[^\s/:@]+:[^\s/@$]+@`)
})

// spellsToken guesses whether someone wrote a token into a script.
func spellsToken(script string) bool {
	script = strings.ToLower(script)
	for _, word := range []string{"token", "secret", "passw", "_key", "apikey", "bearer", "://", "private key-----"} {
		for rest, found := script, true; found; {
			if _, rest, found = strings.Cut(rest, word); !found {
				break
			}
			line, _, _ := strings.Cut(rest, "\n")
			if strings.HasSuffix(word, "-") || (word != "://" || strings.Contains(line, "@")) && literalSecret().MatchString(line) {
				return true
			}
		}
	}
	return false
}

// installation shows the toolchain under prefix, and reports whether there is one.
func (s *finder) installation(prefix string) bool {
	if known, ok := s.visited[prefix+"/"]; ok || !filepath.IsAbs(prefix) {
		return known
	}
	s.visited[prefix+"/"] = false
	switch {
	case prefix == s.home || sandbox.Within(prefix, s.facts.System...):
		return false
	case s.tooWide(prefix):
		// Such as ~/.local, whose share folder is every application's data.
		if prefix == filepath.Join(s.home, ".local") {
			s.showIn(prefix, "lib", "lib64", "libexec", "include")
		}
		return false
	case isGoRoot(prefix), isJDK(prefix):
		s.show(prefix)
	case hasAny(prefix, "pyvenv.cfg", "conda-meta", "Cellar", "bin/m2.conf", "bin/gradle", "bin/node", "bin/python3", "bin/python",
		"lib/node_modules", "lib/rustlib", "lib/gcc", "lib/clang", "bin/cmake") && hasAny(prefix, "lib", "share"):
		s.showIn(prefix, installed...)
		s.showIn(prefix, "conf/logging", "etc/ca-certificates", "etc/openssl@3/cert.pem", "etc/openssl@3/openssl.cnf")
	default:
		return false
	}
	s.visited[prefix+"/"] = true
	if hasAny(prefix, "pyvenv.cfg") {
		s.program(filepath.Join(prefix, "bin", "python"))
	}
	return true
}

func (s *finder) showIn(dir string, names ...string) {
	for _, name := range names {
		s.show(filepath.Join(dir, name))
	}
}

// which returns where the first trusted program of that name really is, and shows it.
func (s *finder) which(name string) string { return s.trusted(s.onPath(name)) }

// onPath is which by the name in PATH, which a shim needs to be called by.
func (s *finder) onPath(name string) string {
	for _, dir := range s.path {
		if path := filepath.Join(dir, name); s.program(path) {
			return path
		}
	}
	return s.nativeProgram(name)
}
