package survey

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/sandbox"
)

// repositories finds what the user's own git trusts in the writable folders.
// What it reads there can only make more paths read-only, never give one.
func repositories(f *sandbox.Facts, q sandbox.Query) error {
	g := gitWalk{writable: append([]string{f.Workspace}, f.AllowWrite...)}
	for _, root := range g.writable {
		// An empty .git, as other tools leave, is no repository, and must not stop `git init`.
		if entry := filepath.Join(root, ".git"); isDir(root) && (root != f.Workspace || !isEmptyFolder(entry)) {
			g.visit(root, ".git")
		}
	}
	for _, dir := range nestedTrees(f.Workspace) {
		g.visit(dir, ".git")
	}
	// A bare repository may have its worktrees inside it.
	g.seen = slices.DeleteFunc(g.seen, func(path string) bool {
		return sandbox.Within(f.Workspace, path) && !sandbox.Within(path, g.writable...)
	})
	for _, path := range g.writable {
		if sandbox.Within(path, g.seen...) {
			return fmt.Errorf("cannot make %q writable: it belongs to a git repository's own folder\n"+
				"Your git runs what that folder names, outside any sandbox, so it stays read-only.", path)
		}
	}
	f.Git = slices.DeleteFunc(g.seen, func(path string) bool { return !sandbox.Within(path, g.writable...) })
	if g.err != nil {
		return g.err
	}
	return describeRepos(f, q)
}

func isEmptyFolder(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		return false
	}
	folder, err := os.Open(path)
	if err != nil {
		return false
	}
	defer folder.Close()
	_, err = folder.ReadDir(1)
	return errors.Is(err, io.EOF)
}

// nestedTrees finds the folders near the top of the workspace that have a .git of their own.
func nestedTrees(workspace string) (trees []string) {
	const depth, most = 2, 200
	level, looked := []string{workspace}, 0
	for range depth {
		var next []string
		for _, dir := range level {
			for _, entry := range firstEntries(dir, most) {
				if name := entry.Name(); !entry.IsDir() || name[0] == '.' || name == "node_modules" {
					continue
				}
				if looked++; looked > most {
					return trees
				}
				sub := filepath.Join(dir, entry.Name())
				if info, err := os.Lstat(filepath.Join(sub, ".git")); err != nil {
					next = append(next, sub)
				} else if info.IsDir() || info.Mode().IsRegular() {
					trees = append(trees, sub)
				}
			}
		}
		level = next
	}
	return trees
}

// firstEntries bounds the cost of a folder that holds very many files.
func firstEntries(dir string, most int) []fs.DirEntry {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(most) // a part serves as well
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}

type gitWalk struct {
	writable, seen []string
	err            error
}

// visit notes a git folder or pointer file, named from dir, and all it leads to.
func (g *gitWalk) visit(dir, path string) {
	if path == "" {
		return
	}
	if !filepath.IsAbs(path) {
		path = dir + string(filepath.Separator) + path // not cleaned: a link may precede ".."
	}
	real, err := Resolve(path, g.writable)
	if errors.Is(err, errLink) {
		g.err = fmt.Errorf("cannot keep %q read-only: a worker could replace the link that leads to it\n"+
			"Remove the link, or put in its place a file that reads `gitdir: PATH`.", path)
	}
	if err != nil || slices.Contains(g.seen, real) {
		return
	}
	g.seen = append(g.seen, real)
	if !isDir(real) {
		if target, ok := strings.CutPrefix(readSmall(real), "gitdir: "); ok {
			g.visit(filepath.Dir(real), target)
		}
		return
	}
	g.visit(real, readSmall(filepath.Join(real, "commondir")))
	worktrees, _ := os.ReadDir(filepath.Join(real, "worktrees")) // most have none
	for _, entry := range worktrees {
		dir := filepath.Join(real, "worktrees", entry.Name())
		g.visit(dir, readSmall(filepath.Join(dir, "gitdir")))
	}
	// A submodule's name may have slashes; its folder is the first with a config.
	_ = filepath.WalkDir(filepath.Join(real, "modules"), func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		config := readSmall(filepath.Join(dir, "config"))
		if config == "" {
			return nil
		}
		if tree := lookup(strings.Split(config, "\n"), "worktree"); tree != "" {
			g.visit(dir, strings.Trim(tree, `"`)+"/.git")
		}
		return fs.SkipDir
	})
}
