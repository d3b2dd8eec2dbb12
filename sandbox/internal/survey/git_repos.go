package survey

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/stamp"
)

// maxServed bounds the mounts that repositories add to a sandbox.
const maxServed = 100

// repoSurvey describes the repositories. One in a writable place may have been
// made by a worker, so nothing that it names is mounted from elsewhere.
type repoSurvey struct {
	f        *sandbox.Facts
	environ  []string
	writable []string
	// global is the user's and the system's config.
	global  []gitSetting
	configs int
	err     error
}

func describeRepos(f *sandbox.Facts, q sandbox.Query) error {
	s := &repoSurvey{f: f, environ: q.Environ, writable: append([]string{f.Workspace}, f.AllowWrite...)}
	for _, path := range s.globalConfigs() {
		s.global = append(s.global, s.readConfig(path, true, 0)...)
	}
	for _, tree := range s.trees() {
		if r, ok := s.locate(tree); ok {
			s.describe(r)
		}
	}
	for i := range f.Repos.List {
		s.maskModules(&f.Repos.List[i])
	}
	for _, list := range []*[]string{&f.Repos.Guarded, &f.Repos.Frozen, &f.Repos.Needed} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	// An outer git folder is mounted before those that lie in it.
	slices.SortFunc(f.Repos.List, func(a, b sandbox.Repo) int { return strings.Compare(a.Dir, b.Dir) })
	return s.err
}

func (s *repoSurvey) note(format string, args ...any) {
	s.f.Repos.Notes = append(s.f.Repos.Notes, fmt.Sprintf(format, args...))
}

// trees lists the tops of the work trees, that of the workspace first.
func (s *repoSurvey) trees() (trees []string) {
	home, _ := Resolve(lookup(s.environ, "HOME"), nil)
	for dir := s.f.Workspace; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		// A repository of dotfiles is not the project's, and anyone can make one in /tmp.
		if info, err := os.Stat(dir); dir != s.f.Workspace && (err != nil || info.Mode()&0o002 != 0 || sandbox.Within(home, dir)) {
			break
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			trees = append(trees, dir)
			break
		}
	}
	for _, path := range s.f.Git {
		if tree := filepath.Dir(path); filepath.Base(path) == ".git" && !slices.Contains(trees, tree) {
			trees = append(trees, tree)
		}
	}
	return trees
}

// follow resolves a path that a file in dir holds.
func (s *repoSurvey) follow(dir, path string) string {
	if path == "" {
		return ""
	}
	real, err := Resolve(from(dir, path), slices.Concat(s.writable, s.f.Apart.Written))
	if err != nil {
		return ""
	}
	return real
}

// from makes a path absolute. It is not cleaned, since a link may precede "..".
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}

// locate finds a work tree's git folders, if they lead back to it.
func (s *repoSurvey) locate(tree string) (r sandbox.Repo, ok bool) {
	entry := filepath.Join(tree, ".git")
	r = sandbox.Repo{Tree: tree, Dir: s.follow(tree, ".git")}
	if !sandbox.Within(tree, s.writable...) {
		r.Prefix = filepath.ToSlash(strings.TrimPrefix(s.f.Workspace, tree+string(filepath.Separator)))
	}
	if r.Dir != entry {
		return r, false
	}
	if !isDir(entry) {
		target, ok := strings.CutPrefix(readSmall(entry), "gitdir: ")
		if r.Pointer, r.Dir = entry, s.follow(tree, target); !ok || r.Dir == "" {
			return r, false
		}
	}
	s.f.Repos.Guarded = append(s.f.Repos.Guarded, slices.DeleteFunc([]string{r.Pointer}, func(p string) bool { return p == "" })...)
	r.Common = r.Dir
	var linked bool
	if common := readSmall(filepath.Join(r.Dir, "commondir")); common != "" {
		r.Common = s.follow(r.Dir, common)
		linked = r.Common != "" && filepath.Dir(r.Dir) == filepath.Join(r.Common, "worktrees") &&
			s.follow(r.Dir, readSmall(filepath.Join(r.Dir, "gitdir"))) == entry &&
			sandbox.Within(r.Dir, s.writable...) == sandbox.Within(r.Common, s.writable...)
	} else {
		linked = r.Dir == entry || sandbox.Within(r.Dir, s.writable...) || sandbox.Within(r.Dir, s.f.AllowRead...) ||
			s.follow(r.Dir, gitLast(parseGitConfig(readSmall(filepath.Join(r.Dir, "config"))), "core.worktree")) == tree
	}
	if readSmall(filepath.Join(r.Dir, "HEAD")) == "" {
		return r, false
	}
	if !linked {
		s.note("git cannot be used in %q: its git folder %q does not lead back to it\n"+
			"For a worktree run `git worktree repair`. Otherwise set core.worktree in that folder's config.", tree, r.Dir)
		return r, false
	}
	taken := slices.ContainsFunc(s.f.Repos.List, func(other sandbox.Repo) bool { return other.Dir == r.Dir })
	objects := filepath.Join(r.Common, "objects")
	if taken || !isDir(objects) || sandbox.Within(r.Common, s.f.Own...) || sandbox.Within(s.f.Workspace, r.Dir) {
		return r, false
	}
	return r, true
}

// describe guards a repository, and makes the folders that stand in for it.
func (s *repoSurvey) describe(r sandbox.Repo) {
	r.Wiring, _ = json.Marshal(stamp.Glance(filepath.Join(r.Common, "config"), filepath.Join(r.Dir, "config.worktree"), filepath.Join(r.Common, "hooks"))) // it cannot fail
	config := s.readConfig(filepath.Join(r.Common, "config"), false, 0)
	if gitTrue(gitLast(config, "extensions.worktreeconfig")) {
		config = append(config, s.readConfig(filepath.Join(r.Dir, "config.worktree"), false, 0)...)
	}
	s.f.Repos.Guarded = append(s.f.Repos.Guarded, filepath.Join(r.Common, "config"), filepath.Join(r.Dir, "config.worktree"), filepath.Join(r.Dir, "commondir"))
	s.guardHooks(&r, config)
	if info := filepath.Join(r.Common, "info"); s.follow(info, ".") == info && isDir(info) {
		r.Info = info
	}
	r.SHA256, r.Sparse = gitLast(config, "extensions.objectformat") == "sha256", gitTrue(gitLast(config, "core.sparsecheckout"))
	sum := sha256.Sum256(fmt.Append(nil, r.Tree, "\x00", r.Dir, "\x00", r.SHA256))
	r.ID = hex.EncodeToString(sum[:6])
	if s.f.Data != "" {
		if err := s.standIn(&r, config); err != nil && s.err == nil {
			s.err = fmt.Errorf("cannot make the private git folder for %q: %w", r.Tree, err)
		}
	}
	s.f.Repos.List = append(s.f.Repos.List, r)
}

// standIn makes what the sandboxes see in the place of a repository's own files.
func (s *repoSurvey) standIn(r *sandbox.Repo, config []gitSetting) error {
	home := filepath.Join(s.f.Data, "git", r.ID)
	r.Shown, r.Side = filepath.Join(home, "shown"), filepath.Join("/.bulkhead", "git", r.ID)
	if err := os.MkdirAll(r.Shown, 0o700); err != nil {
		return err
	}
	if err := s.showConfig(r, config); err != nil {
		return err
	}
	copyStubs(r, filepath.Join(home, "stubs"))
	if why := s.unfit(*r, config); why != "" {
		s.note("git is read-only in %q: %s\nStage and commit with your own git. See docs/git.md.", r.Tree, why)
		return nil
	}
	r.Private = filepath.Join(home, "private")
	seen, _ := json.Marshal(stamp.Load(filepath.Join(s.f.DataOf(policy.Applier()), r.ID+".seen"))) // it cannot fail
	s.f.Repos.Stamps = append(s.f.Repos.Stamps, seen, r.Wiring)
	return os.MkdirAll(r.Private, 0o700)
}

// unfit says why a repository cannot be synchronised, if it cannot.
func (s *repoSurvey) unfit(r sandbox.Repo, config []gitSetting) string {
	borrowed := s.borrow(filepath.Join(r.Common, "objects"), 0)
	for _, setting := range config {
		switch key := setting.key(); {
		case key == "extensions.partialclone", key == "remote.*.promisor" && gitTrue(setting.value):
			return "it is a partial clone, whose missing objects cannot be checked"
		case key == "extensions.refstorage" && setting.value != "files":
			return fmt.Sprintf("it keeps its refs as %.20q", setting.value)
		case setting.section == "extensions" && !listed(" noop objectformat worktreeconfig preciousobjects refstorage relativeworktrees ", setting.name):
			return fmt.Sprintf("it needs the extension %.40q", setting.name)
		}
	}
	tree := gitLast(config, "core.worktree")
	switch {
	case strings.Contains(readSmall(filepath.Join(r.Tree, ".gitattributes"))+readSmall(filepath.Join(s.f.Workspace, ".gitattributes")), "filter=lfs"),
		len(firstEntries(filepath.Join(r.Common, "lfs", "objects"), 1)) > 0:
		return "it uses Git LFS, whose files would not reach your repository"
	case !borrowed:
		return "it borrows objects from a folder that --allow-read does not name"
	case r.Dir == r.Common && (gitTrue(gitLast(config, "core.bare")) || tree != "" && s.follow(r.Dir, tree) != r.Tree):
		return "its config names another work tree, or none"
	case sandbox.Within(s.f.Workspace, r.Common):
		return "the workspace lies inside its git folder"
	case r.Dir == r.Common && r.Pointer != "" && tree == "" && !sandbox.Within(r.Dir, s.writable...):
		return "its git folder does not name it in core.worktree"
	case len(s.f.Repos.List) >= maxServed:
		return fmt.Sprintf("the workspace has over %d repositories", maxServed)
	case !slices.ContainsFunc(filepath.SplitList(usualPath), func(dir string) bool { return exists(filepath.Join(dir, "git")) }):
		return "there is no git in " + usualPath
	}
	return ""
}

// borrow reports whether a folder of objects, and all that it borrows from, may be shown.
func (s *repoSurvey) borrow(objects string, depth int) bool {
	if s.follow(objects, ".") != objects || depth > 5 {
		return false
	}
	for line := range strings.Lines(readSmall(filepath.Join(objects, "info", "alternates"))) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if !sandbox.Within(line, s.f.AllowRead...) || !s.borrow(line, depth+1) {
			return false
		}
		s.f.Repos.Needed = append(s.f.Repos.Needed, line)
	}
	return true
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
