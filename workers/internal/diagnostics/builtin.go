package diagnostics

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"bulkhead/workers/catalog/checkers"
)

// programFor chooses a project's checker among the programs that are there. No built-in one downloads anything.
func programFor(p project) (source, error) {
	chosen := program{project: p}
	var err error
	switch {
	case len(p.Command) > 0:
		err = chosen.configured()
	case p.language == "go":
		err = chosen.golang()
	case p.language == "typescript":
		err = chosen.typescript()
	case p.language == "python":
		err = chosen.python()
	case p.language == "rust":
		err = chosen.rust()
	default:
		err = errors.New("the setting gives it no command")
	}
	return chosen, err
}

// find prefers the project's own copy of a program, in one of these folders at or above its root.
func (p *program) find(name string, folders ...string) (err error) {
	p.title = name
	for _, folder := range folders {
		if _, p.path = upwards(p.root, p.top, filepath.Join(folder, name)); p.path != "" {
			return nil
		}
	}
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = filepath.Join(p.root, name)
	}
	if p.path, err = exec.LookPath(name); err != nil {
		return fmt.Errorf("%s is not installed in the sandbox", p.title)
	}
	return nil
}

func (p *program) configured() error {
	p.runs, p.failsOnWarnings = [][]string{p.Command[1:]}, true
	if strings.Contains(p.Command[0], "/") {
		return p.find(p.Command[0])
	}
	return p.find(p.Command[0], "node_modules/.bin", ".venv/bin", "venv/bin")
}

// golang compiles every package and its tests, and links and runs nothing. It shares the build cache with go test.
func (p *program) golang() error {
	p.runs = [][]string{{"list", "-e", "-export", "-test", "-deps", "-buildvcs=false", "-f", "{{with .Error}}{{.}}{{end}}", "./..."}}
	p.env = OfflineGo(os.Getenv("GOPROXY"))
	p.everyLine = true
	return p.find("go")
}

func (p *program) typescript() error {
	configs := []string{"tsconfig.json"}
	// One that only refers to others checks nothing by itself.
	if top := startOf(p.granted, filepath.Join(p.root, configs[0])); regexp.MustCompile(`"files"\s*:\s*\[\s*\]`).MatchString(top) && !strings.Contains(top, `"include"`) {
		_, references, _ := strings.Cut(top, `"references"`)
		for i, match := range regexp.MustCompile(`"path"\s*:\s*"([^"]+)"`).FindAllStringSubmatch(references, maxProjects) {
			configs = append(configs[:i], filepath.Join(p.root, match[1]))
		}
	}
	for _, config := range configs {
		p.runs = append(p.runs, []string{"--noEmit", "--pretty", "false", "--incremental", "--tsBuildInfoFile", p.cache(config) + ".tsbuildinfo", "--project", config})
	}
	return p.find("tsc", "node_modules/.bin")
}

// compileEach prints each file's first syntax error. It imports nothing of the project's and writes no byte code.
const compileEach = `import sys
for name in sys.argv[1:]:
    try:
        compile(open(name, "rb").read(), name, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as e:
        print("%s:%d:%d: error: %s" % (name, getattr(e, "lineno", 0) or 1, max(getattr(e, "offset", 0) or 1, 1), getattr(e, "msg", e)))
`

func (p *program) python() error {
	environments := []string{".venv/bin", "venv/bin"}
	if p.find("ruff", environments...) == nil {
		p.runs = [][]string{{"check", "--no-fix", "--no-fix-only", "--no-cache", "--quiet", "--exit-zero", "--output-format=concise", checkers.FilesWord}}
		// The rest of its rules are matters of style.
		p.onlyErrors = regexp.MustCompile(`^(invalid-syntax|SyntaxError|E9|F63|F7|F82)`)
		return nil
	}
	p.runs = [][]string{{"-I", "-S", "-W", "ignore", "-X", "utf8", "-c", compileEach, checkers.FilesWord}}
	err := p.find("python3", environments...)
	p.title += " (syntax only, as ruff is not installed)"
	return err
}

func (p *program) rust() error {
	p.runs = [][]string{{"check", "--offline", "--quiet", "--all-targets", "--color=never", "--message-format=short"}}
	p.env = []string{"RUSTUP_AUTO_INSTALL=0"}
	// A project that has been built has its dependencies checked there already. Any other is left as it is.
	if built, _ := upwards(p.root, p.top, "target/CACHEDIR.TAG"); built == "" && os.Getenv("CARGO_TARGET_DIR") == "" {
		p.env = append(p.env, "CARGO_TARGET_DIR="+filepath.Join(cacheFolder(), "target"))
	}
	return p.find("cargo")
}

func cacheFolder() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	return filepath.Join(dir, "bulkhead-diagnostics")
}

// cache names a file for this project, outside the workspace.
func (p *program) cache(purpose string) string {
	return filepath.Join(cacheFolder(), fmt.Sprintf("%.8x", sha256.Sum256([]byte(p.root+"\x00"+purpose))))
}
