package gitsync

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"bulkhead/sandbox"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
)

const maxTreeName = 40

// treeRequest is the supervisor's. Only Name may be a model's.
type treeRequest struct {
	// Name is empty for a new worktree of any name. From names the one whose HEAD it starts at, if not the workspace's.
	Name, From string
	// Trees is the folder that holds them.
	Trees string
	// Old asks for one that exists. Remove lets one go whose work is all committed.
	Old, Remove bool
	Machine     sandbox.GitBriefing
}

type treeAnswer struct{ Name, Text string }

// Worktrees adds and removes Bulkhead's worktrees of the user's repository. It
// can write that repository, so it runs nothing that the repository names.
func Worktrees() sdk.Worker {
	k := &treeKeeper{held: map[string]*os.File{}}
	return sdk.Worker{Tools: []sdk.Tool{sdk.NewService("tree_enter", k.enter), sdk.NewService("tree_leave", k.leave)}}
}

type treeKeeper struct {
	// mu is held for a whole request: git fails on a worktree that another git has half made.
	mu sync.Mutex
	// held has the lock of each worktree that this session is in.
	held map[string]*os.File
}

// worktree is one of Bulkhead's, which may not exist.
type worktree struct {
	name, path string
	repo       sandbox.Repo
	// outer is the git folder of the work tree that it is entered from.
	outer folder
	// data is where its workers keep their state.
	data string
}

func (w worktree) branch() string { return "bulkhead/" + w.name }

func findTree(call sdk.Call, r treeRequest) (w worktree, err error) {
	w = worktree{name: r.Name, path: filepath.Join(r.Trees, r.Name), data: filepath.Join(call.Scope.Data, r.Name)}
	for _, repo := range r.Machine.Repos {
		if sandbox.Within(call.Scope.Workspace, repo.Tree) {
			w.repo = repo
		}
	}
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	switch {
	case r.Name == "" || len(r.Name) > maxTreeName || strings.Trim(r.Name, letters) != "" || r.Name[0] == '-':
		return w, fmt.Errorf("%.60q cannot name a worktree\nUse up to %d letters, digits, - and _.", r.Name, maxTreeName)
	case w.repo.Tree == "":
		return w, errors.New("the workspace is not in a git repository\nOne that was made in this session counts from the next.")
	case w.repo.Private == "":
		return w, errors.New("git is read-only in this repository, so no commit could come back from a worktree\nSee docs/git.md.")
	}
	w.outer = folder{w.repo.Dir, w.repo.Common, filepath.Join(call.Scope.Data, ".empty"), widthOf(w.repo)}
	if r.From != "" {
		if w.outer.dir = w.gitFolderOf(filepath.Join(r.Trees, r.From)); w.outer.dir == "" {
			return w, fmt.Errorf("the worktree %s is gone", r.From)
		}
	}
	return w, os.MkdirAll(w.outer.empty, 0o700)
}

// gitFolderOf asks the repository, and not the .git file, which lies where commands run.
func (w worktree) gitFolderOf(path string) string {
	entries, _ := os.ReadDir(w.outer.shared("worktrees")) // there may be none
	for _, entry := range entries {
		dir := w.outer.shared("worktrees", entry.Name())
		if strings.TrimSpace(readText(filepath.Join(dir, "gitdir"))) == filepath.Join(path, ".git") {
			return dir
		}
	}
	return ""
}

// own is the worktree's git folder. Its dir is empty if it has none.
func (w worktree) own() folder {
	own := w.outer
	own.dir = w.gitFolderOf(w.path)
	return own
}

// hold keeps other sessions from entering or removing a worktree.
func (k *treeKeeper) hold(w worktree) error {
	if k.held[w.name] != nil {
		return nil
	}
	file, err := os.OpenFile(w.data+".lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if !tryLock(file, false) {
		file.Close()
		return fmt.Errorf("another session is in the worktree %s", w.name)
	}
	k.held[w.name] = file
	return nil
}

func (k *treeKeeper) release(w worktree) {
	k.held[w.name].Close()
	delete(k.held, w.name)
}

func (k *treeKeeper) enter(ctx context.Context, call sdk.Call, r treeRequest) (treeAnswer, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if r.Name == "" {
		r.Name = "work-" + strings.ToLower(rand.Text()[:8])
	}
	w, err := findTree(call, r)
	if err == nil {
		err = k.hold(w)
	}
	if err != nil {
		return treeAnswer{}, err
	}
	how := "as it was left"
	if own := w.own(); own.dir == "" || !exists(w.path) || !exists(own.at("index")) && !exists(w.data) {
		if r.Old {
			err = fmt.Errorf("the worktree %s is gone", w.name)
		} else {
			how, err = w.add(ctx)
		}
	}
	if err != nil {
		k.release(w)
		return treeAnswer{}, err
	}
	return treeAnswer{w.name, fmt.Sprintf("The workspace is now %s, in the git worktree %s, %s.\n"+
		"The former workspace is out of reach, with its uncommitted and ignored files. Commit what is to be merged.",
		scope.Quote(filepath.Join(w.path, w.repo.Prefix)), w.name, how)}, nil
}

// add makes the worktree, or finishes one that was cut short, and says where it starts.
func (w worktree) add(ctx context.Context) (how string, err error) {
	if how = "on the branch " + w.branch() + ", which was there already"; !exists(w.path) {
		if err := errors.Join(os.RemoveAll(w.own().dir), os.RemoveAll(w.data)); err != nil { // what one of this name left
			return "", err
		}
		args := []string{w.path, w.branch()}
		if w.outer.commit(ctx, "refs/heads/"+w.branch()) == "" {
			start := w.outer.commit(ctx, "HEAD")
			if start == "" {
				return "", errors.New("the branch has no commit for a worktree to start from\nCommit something first.")
			}
			args, how = []string{"-b", w.branch(), w.path, start}, fmt.Sprintf("on the new branch %s from %.12s", w.branch(), start)
		}
		if _, err := w.outer.git(ctx, "", append([]string{"-c", "worktree.useRelativePaths=false", "worktree", "add", "--quiet", "--no-checkout"}, args...)...); err != nil {
			return "", err
		}
	}
	if w.own().dir == "" {
		return "", fmt.Errorf("%s is no longer a worktree of this repository\nChoose another name.", scope.Quote(w.path))
	}
	if _, err := w.plainGit(ctx, "read-tree", "--reset", "-u", "HEAD"); err != nil {
		return "", errors.Join(err, w.remove(ctx)) // nobody has worked in it
	}
	root, err := os.OpenRoot(w.path)
	if err != nil {
		return "", err
	}
	defer root.Close()
	// The commit may lack the workspace's folder. The survey refuses anything else in its place.
	_ = root.MkdirAll(filepath.Join(".", w.repo.Prefix), 0o777)
	return how, nil
}

// commit returns the commit that a ref names, or nothing.
func (f folder) commit(ctx context.Context, ref string) string {
	out, _ := f.git(ctx, "", "rev-parse", "--quiet", "--verify", ref+"^{commit}") // failing, it prints nothing
	return strings.TrimSpace(out)
}
