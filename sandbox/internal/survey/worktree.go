package survey

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"bulkhead/sandbox"
)

// worktree finds the project's folder of worktrees, and puts the one that the query names in the workspace's place.
func worktree(f *sandbox.Facts, q sandbox.Query) error {
	f.Trees = treesFolder(*f, q.TreesDir)
	if q.Worktree == "" {
		return nil
	}
	// The name is a worker's.
	if f.Trees == "" || !filepath.IsLocal(q.Worktree) || q.Worktree == "." || filepath.Base(q.Worktree) != q.Worktree {
		return fmt.Errorf("cannot use %.80q as a worktree's name", q.Worktree)
	}
	top := f.Workspace
	for !exists(filepath.Join(top, ".git")) && top != filepath.Dir(top) {
		top = filepath.Dir(top)
	}
	within, err := filepath.Rel(top, f.Workspace)
	if err != nil {
		return err
	}
	// A commit may have a link where the workspace's folder is.
	real, err := Resolve(filepath.Join(f.Trees, q.Worktree, within), []string{f.Trees})
	if err == nil && !isDir(real) {
		err = errors.New("it is not a folder")
	}
	if err != nil {
		return fmt.Errorf("cannot use %q in the worktree %s: %w", within, q.Worktree, err)
	}
	f.Origin, f.Workspace = f.Workspace, real
	inOrigin := func(path string) bool { return sandbox.Within(path, f.Origin) }
	f.AllowRead, f.AllowWrite = slices.DeleteFunc(f.AllowRead, inOrigin), slices.DeleteFunc(f.AllowWrite, inOrigin)
	f.Links = slices.DeleteFunc(f.Links, func(l sandbox.Link) bool { return inOrigin(l.Target) })
	return nil
}

// treesFolder is empty if the workspace's own workers could write there: the user's git trusts each worktree's .git file.
func treesFolder(f sandbox.Facts, dir string) string {
	real, err := Resolve(dir, f.Writable())
	if errors.Is(err, fs.ErrNotExist) { // it is made on first use
		real, err = Resolve(filepath.Dir(dir), f.Writable())
		real = filepath.Join(real, filepath.Base(dir))
	}
	if real = projectDir(real, f.Workspace); err != nil || sandbox.Within(real, f.Writable()...) {
		return ""
	}
	return real
}
