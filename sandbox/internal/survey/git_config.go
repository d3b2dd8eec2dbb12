package survey

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bulkhead/sandbox"
	"bulkhead/sandbox/scrub"
)

const (
	// shownSections are the parts of a repository's config that workers see, less unshownKeys.
	shownSections = ` core user author committer branch remote submodule url merge diff pull push fetch rebase commit tag gpg filter alias
 status log color rerere apply am notes blame grep format pretty i18n init stash checkout add advice hooks gitflow `
	unshownKeys = ` core.askpass core.sshcommand core.gitproxy core.fsmonitor core.editor core.pager core.worktree core.bare
 core.splitindex core.untrackedcache core.repositoryformatversion core.sharedrepository core.alternaterefscommand
 remote.*.proxy remote.*.serveroption push.pushoption gpg.program gpg.*.program gpg.*.defaultkeycommand `
	// maxConfigDepth is git's own limit on nesting, and maxConfigs bounds the files read for one survey.
	maxConfigDepth = 10
	maxConfigs     = 2000
)

func (s *repoSurvey) globalConfigs() []string {
	xdg := cmp.Or(lookup(s.environ, "XDG_CONFIG_HOME"), s.tilde("~/.config"))
	paths := []string{"/etc/gitconfig", lookup(s.environ, "GIT_CONFIG_SYSTEM"), lookup(s.environ, "GIT_CONFIG_GLOBAL"),
		filepath.Join(xdg, "git", "config"), s.tilde("~/.gitconfig")}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) || !exists(path) })
}

// readConfig guards a config file and all that it includes, under whatever
// condition. A setting is trusted here if it is sure to apply.
func (s *repoSurvey) readConfig(path string, conditional bool, depth int) (settings []gitSetting) {
	if s.configs++; depth > maxConfigDepth || s.configs > maxConfigs {
		s.note("git's config includes too many files, and %q was not read", path)
		return nil
	}
	real := s.guard(path, false)
	for _, setting := range parseGitConfig(readConfigFile(real)) {
		setting.trusted = !conditional
		if key := setting.key(); key != "include.path" && key != "includeif.*.path" {
			settings = append(settings, setting)
		} else if setting.value != "" {
			setting.value = from(filepath.Dir(path), s.tilde(setting.value))
			// One in the workspace is read there by the sandbox's own git.
			target, _ := Resolve(setting.value, nil)
			inside := s.open(target)
			if inside {
				setting.value, target = filepath.Clean(setting.value), setting.value
				settings = append(settings, setting)
			} else {
				target = setting.value
			}
			settings = append(settings, s.readConfig(target, conditional || inside || key != "include.path", depth+1)...)
		}
	}
	return settings
}

// readConfigFile is readSmall for a file that may list thousands of branches.
func readConfigFile(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() <= maxFile {
		return readSmall(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxDotfile)) // a part serves as well
	return strings.TrimPrefix(string(text), "\ufeff")
}

// gitLast is the value of a key that has no subsection.
func gitLast(settings []gitSetting, key string) string {
	for _, setting := range slices.Backward(settings) {
		if setting.key() == key {
			return setting.value
		}
	}
	return ""
}

func gitTrue(value string) bool {
	return listed(" true yes on 1 ", strings.ToLower(value)) && value != ""
}

// showConfig writes the config that workers get: one file for the shell's
// private folder, and one to lie over the real config for those that only read.
func (s *repoSurvey) showConfig(r *sandbox.Repo, config []gitSetting) error {
	var common, format strings.Builder
	for _, setting := range config {
		key := setting.key()
		setting.subsection, setting.value = scrub.URLs(setting.subsection), scrub.URLs(setting.value)
		switch {
		case !setting.trusted:
		case setting.section == "extensions" && setting.name != "worktreeconfig", key == "core.repositoryformatversion":
			format.WriteString(setting.String())
		case setting.section == "alias" && strings.HasPrefix(setting.value, "!") && holdsSecret(setting.value):
		case setting.section == "include", setting.section == "includeif",
			listed(shownSections, setting.section) && !listed(unshownKeys, key):
			common.WriteString(setting.String())
		}
	}
	set := func(section, name, value string) string {
		return gitSetting{section: section, name: name, value: value}.String()
	}
	text := format.String() + common.String()
	private := text + set("core", "bare", "false") + set("core", "splitindex", "false") + set("index", "sparse", "false") +
		set("gc", "auto", "0") + set("maintenance", "auto", "false")
	if r.Pointer != "" && r.Dir == r.Common {
		text += set("core", "worktree", r.Tree)
		private += set("core", "worktree", r.Tree)
	}
	if r.Dir != r.Common && gitLast(config, "core.hookspath") == "" {
		private += set("core", "hookspath", filepath.Join(r.Common, "hooks"))
	}
	if r.Prefix != "" {
		// The rest of the tree is absent, and must not read as deleted.
		private += set("core", "sparsecheckout", "true") + set("core", "sparsecheckoutcone", "false") +
			set("sparse", "expectfilesoutsideofpatterns", "true")
	}
	bare := strconv.FormatBool(gitTrue(gitLast(config, "core.bare")))
	s.mask(r)
	return writeShown(r.Shown, map[string]string{"config": text + set("core", "bare", bare), "private": private})
}

// mask lists what may hold a token in a git folder, and in those inside it.
func (s *repoSurvey) mask(r *sandbox.Repo) {
	r.Masks = []sandbox.Mount{{Path: filepath.Join(r.Common, "config"), Source: filepath.Join(r.Shown, "config"), Access: sandbox.ReadOnly, Purpose: sandbox.ForGit}}
	if s.follow(r.Common, "config") != r.Masks[0].Path || r.Dir != r.Common && sandbox.Within(filepath.Join(filepath.Dir(r.Common), ".git"), s.f.Git...) {
		r.Masks = nil // there is none, or the main work tree has done it
	}
	dirs := []string{r.Common}
	for _, entry := range firstEntries(filepath.Join(r.Common, "worktrees"), 200) {
		dirs = append(dirs, filepath.Join(r.Common, "worktrees", entry.Name()))
	}
	for _, dir := range dirs {
		for _, name := range []string{"logs", "FETCH_HEAD", "config.worktree", "lfs", "git-crypt"} {
			if path := filepath.Join(dir, name); s.follow(dir, name) == path {
				r.Masks = append(r.Masks, sandbox.Mount{Path: path, Access: sandbox.Hidden, Purpose: sandbox.ForGit})
			}
		}
	}
}

// maskModules hides the folders of submodules that have no work tree here, and so no copy of their config.
func (s *repoSurvey) maskModules(r *sandbox.Repo) {
	_ = filepath.WalkDir(filepath.Join(r.Common, "modules"), func(dir string, entry os.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !exists(filepath.Join(dir, "HEAD")) {
			return nil
		}
		if !slices.ContainsFunc(s.f.Repos.List, func(other sandbox.Repo) bool { return sandbox.Within(other.Dir, dir) }) {
			r.Masks = append(r.Masks, sandbox.Mount{Path: dir, Access: sandbox.Hidden, Purpose: sandbox.ForGit})
		}
		return filepath.SkipDir
	})
}

// writeShown replaces the files that differ. Others keep their times, which say whether there is work to do.
func writeShown(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if old, err := os.ReadFile(path); err == nil && string(old) == text {
			continue
		}
		temp := path + "." + strconv.Itoa(os.Getpid())
		if err := os.WriteFile(temp, []byte(text), 0o600); err != nil {
			_ = os.Remove(temp)
			return err
		}
		if err := os.Rename(temp, path); err != nil {
			return err
		}
	}
	return nil
}
