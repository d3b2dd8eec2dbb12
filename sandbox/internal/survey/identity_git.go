package survey

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	// maxIncludeDepth is git's own limit. maxIncludes bounds the files read for one program.
	maxIncludeDepth = 10
	maxIncludes     = 200
)

// repository is what the conditions in the user's config are about. A worker may have written all of it.
type repository struct {
	gitDir   string
	settings []gitSetting
}

// repository finds the workspace's, or where one would be made.
func (p *persona) repository() repository {
	for dir := p.facts.Workspace; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		gitDir := filepath.Join(dir, ".git")
		if _, err := os.Lstat(gitDir); err != nil {
			continue
		}
		if target, ok := strings.CutPrefix(readSmall(gitDir), "gitdir: "); ok {
			gitDir = filepath.Clean(p.expand(target, dir))
		}
		common := gitDir
		if named := readSmall(filepath.Join(gitDir, "commondir")); named != "" {
			common = p.expand(named, gitDir)
		}
		text, _ := p.read(filepath.Join(common, "config"))
		return repository{gitDir, parseGitConfig(text)}
	}
	return repository{gitDir: filepath.Join(p.facts.Workspace, ".git")}
}

// gitSettings reads the system's and the user's config in git's order, with their includes.
func (p *persona) gitSettings(repo repository) []gitSetting {
	xdg := filepath.Join(p.variable("XDG_CONFIG_HOME", p.expand("~/.config", "")), "git")
	r := gitReader{persona: p, repo: repo, settings: []gitSetting{
		{section: "core", name: "excludesfile", value: filepath.Join(xdg, "ignore"), trusted: true},
		{section: "core", name: "attributesfile", value: filepath.Join(xdg, "attributes"), trusted: true},
	}}
	var paths []string
	if slices.Contains([]string{"0", "false", "no", "off"}, strings.ToLower(p.variable("GIT_CONFIG_NOSYSTEM", "0"))) {
		paths = append(paths, p.variable("GIT_CONFIG_SYSTEM", "/etc/gitconfig"))
	}
	if global := p.variable("GIT_CONFIG_GLOBAL", ""); global != "" {
		paths = append(paths, global)
	} else {
		paths = append(paths, filepath.Join(xdg, "config"), p.expand("~/.gitconfig", ""))
	}
	for _, path := range paths {
		r.file(path, gitSetting{trusted: true}, 0)
	}
	count, _ := strconv.Atoi(p.variable("GIT_CONFIG_COUNT", "0"))
	for i := range min(count, len(p.environ)) {
		key := p.variable("GIT_CONFIG_KEY_"+strconv.Itoa(i), "")
		first, last := strings.Index(key, "."), strings.LastIndex(key, ".")
		if first > 0 {
			s := gitSetting{section: key[:first], subsection: key[min(first+1, last):last], name: key[last+1:],
				value: p.variable("GIT_CONFIG_VALUE_"+strconv.Itoa(i), "")}
			r.add(s.String(), "", gitSetting{trusted: true}, 0)
		}
	}
	return r.settings
}

type gitReader struct {
	*persona
	repo     repository
	settings []gitSetting
	opened   int
}

// file adds a file's settings, which inherit the trust and the conditions of the include that named it.
func (r *gitReader) file(path string, include gitSetting, depth int) {
	if r.opened++; depth > maxIncludeDepth || r.opened > maxIncludes {
		return
	}
	text, trusted := r.read(path)
	include.trusted = include.trusted && trusted
	r.add(text, path, include, depth)
}

func (r *gitReader) add(text, path string, include gitSetting, depth int) {
	for _, s := range parseGitConfig(text) {
		s.trusted, s.branches = include.trusted, include.branches
		switch s.key() {
		case "includeif.*.path":
			// The branch changes during a session, so git itself decides that one.
			if strings.HasPrefix(s.subsection, "onbranch:") {
				s.branches = append(slices.Clip(s.branches), s.subsection)
			} else if !r.holds(s.subsection, path) {
				continue
			}
			fallthrough
		case "include.path":
			r.file(r.expand(s.value, filepath.Dir(path)), s, depth+1)
		default:
			r.settings = append(r.settings, s)
		}
	}
}

// holds decides the condition of an includeIf in the file at path.
func (r *gitReader) holds(condition, path string) bool {
	if pattern, ok := strings.CutPrefix(condition, "hasconfig:remote.*.url:"); ok {
		return slices.ContainsFunc(slices.Concat(r.settings, r.repo.settings), func(s gitSetting) bool {
			return s.key() == "remote.*.url" && wildmatch(pattern, s.value)
		})
	}
	kind, pattern, _ := strings.Cut(condition, ":")
	if kind != "gitdir" && kind != "gitdir/i" {
		return false
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	switch {
	case strings.HasPrefix(pattern, "~/"):
		pattern = strings.TrimSuffix(r.home, "/") + pattern[1:]
	case strings.HasPrefix(pattern, "./"):
		real, _ := Resolve(path, nil)
		pattern = filepath.Dir(real) + pattern[1:]
	case !filepath.IsAbs(pattern):
		pattern = "**/" + pattern
	}
	// The user may know the folder by a link, and the workspace's path has none.
	base, rest := doublestar.SplitPattern(pattern)
	if real, err := Resolve(base, nil); err == nil {
		pattern = strings.TrimSuffix(real, "/") + "/" + rest
	}
	if kind == "gitdir/i" {
		return wildmatch(strings.ToLower(pattern), strings.ToLower(r.repo.gitDir))
	}
	return wildmatch(pattern, r.repo.gitDir)
}

// wildmatch matches as git does, to which braces mean nothing.
func wildmatch(pattern, text string) bool {
	ok, _ := doublestar.Match(strings.NewReplacer("{", `\{`, "}", `\}`).Replace(pattern), text) // a bad pattern matches nothing
	return ok
}
