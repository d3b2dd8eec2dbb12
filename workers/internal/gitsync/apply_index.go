package gitsync

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/sandbox"
)

// nextIndex is where the new index waits. The lock is a second name for it, which tells ours from the user's after a kill.
const nextIndex = "index.bulkhead-next"

// applyIndex stages the offer's entries, on a copy that replaces the index if that has not changed meanwhile.
func (a *applying) applyIndex(ctx context.Context) error {
	if len(a.offer.Index) == 0 {
		return nil
	}
	for range 5 {
		raw, err := readIndex(a.at("index"))
		if err != nil {
			return err
		}
		temp := filepath.Join(a.data, "index")
		old, err := a.wholeIndex(ctx, temp)
		if err != nil {
			return err
		}
		taken, whole, err := a.sift(ctx, old)
		if a.matched = ""; err != nil {
			return err
		}
		next, done := old, true
		if len(taken) > 0 {
			if next, err = a.rewrite(old, temp, func() error { return a.stage(ctx, temp, taken) }); err == nil {
				done, err = a.swapIndex(ctx, raw, next)
			}
		}
		if done && whole && old.version() == a.offer.RealIndex {
			a.matched = next.version()
		}
		if done || err != nil {
			return err
		}
	}
	return errors.New("its index keeps changing")
}

// sift picks the entries to take, and reports whether the index will then say all that the private one does.
func (a *applying) sift(ctx context.Context, index indexFile) (taken []restaged, whole bool, err error) {
	has := map[string]entry{}
	for _, c := range a.offer.Index {
		has[c.Path] = entry{}
	}
	list, err := index.entries(a.width, func(path []byte) bool { _, ok := has[string(path)]; return ok })
	if err != nil {
		return nil, false, err
	}
	for _, e := range list {
		has[e.path] = e.entry
	}
	committed, err := a.committedOutside(ctx)
	var both, links, kept, stale []string
	for _, c := range a.offer.Index {
		now, out := has[c.Path], outside(c.Path, a.repo.Prefix)
		// Elsewhere the mark would hide a changed file from the user's git.
		if !a.repo.Sparse || out {
			c.New.Skip = now.Skip && c.New.Stages[0] != slot{}
		}
		switch {
		case now == c.New:
		case !now.same(c.Old) && !now.same(c.New):
			both = append(both, c.Path)
		case c.New.gitlink() && !now.gitlink() && !a.isSubmodule(c.Path):
			links = append(links, c.Path)
		case out && c.New.Stages == [4]slot{} && committed[c.Path]:
			kept = append(kept, c.Path)
		default:
			if taken = append(taken, c); out {
				stale = append(stale, c.Path)
			}
		}
	}
	for _, told := range []struct {
		paths []string
		text  string
	}{
		{both, "you and the sandbox both staged %s, and yours is kept"},
		{links, "a repository inside the work tree was not staged as a submodule: %s\nYour git would run what its config names. Look at it, and `git add` it yourself."},
		{kept, "files outside the workspace were not staged as deleted: %s"},
		{stale, "git changed paths outside the workspace, and their files are as they were: %s\nTo bring one up to date, run `git restore` on it yourself."},
	} {
		if len(told.paths) > 0 {
			a.note(told.text, some(told.paths))
		}
	}
	// A submodule that the sandbox added stays staged there.
	return taken, len(both)+len(kept) == 0, err
}

func (a *applying) isSubmodule(path string) bool {
	tree := filepath.Join(a.repo.Tree, filepath.FromSlash(path))
	return slices.ContainsFunc(a.repos, func(u *users) bool { return u.repo.Tree == tree && sandbox.Within(u.repo.Dir, a.shared("modules")) })
}

// committedOutside lists the paths of the coming HEAD, if the offer deletes one
// outside the workspace. A merge that is under way may do that.
func (a *applying) committedOutside(ctx context.Context) (map[string]bool, error) {
	if !slices.ContainsFunc(a.offer.Index, func(c restaged) bool { return outside(c.Path, a.repo.Prefix) && c.New.Stages == [4]slot{} }) {
		return nil, nil
	}
	coming, err := a.values()
	if err != nil {
		return nil, err
	}
	if head := a.offer.Head; head.Old != head.New {
		coming.Head = head.New
	}
	for _, c := range a.offer.Refs {
		coming.Refs[c.Name] = c.New
	}
	for _, c := range a.offer.State {
		if c.New != "" && among(" MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD SQUASH_MSG ", c.Name) {
			return nil, nil
		}
	}
	if !a.isID(coming.commit()) {
		return nil, nil
	}
	out, err := a.git(ctx, "", "ls-tree", "-r", "-z", "--name-only", "--full-tree", coming.commit())
	paths := map[string]bool{}
	for path := range strings.SplitSeq(out, "\x00") {
		paths[path] = true
	}
	return paths, err
}

// stage writes entries into the index at temp.
func (a *applying) stage(ctx context.Context, temp string, taken []restaged) error {
	var gone, info, skipped, intended strings.Builder
	for _, c := range taken {
		fmt.Fprintf(&gone, "0 %s\t%s\x00", a.zero(), c.Path)
		if c.New.Intent {
			// Git takes this mark only from a file, of which it reads nothing.
			if err := replace(filepath.Join(a.empty, filepath.FromSlash(c.Path)), nil); err != nil {
				return err
			}
			intended.WriteString(c.Path + "\x00")
			continue
		}
		for stage, s := range c.New.Stages {
			if s.Mode != 0 {
				fmt.Fprintf(&info, "%o %x %d\t%s\x00", s.Mode, s.ID, stage, c.Path)
			}
		}
		if c.New.Skip && c.New.Stages[0].Mode != 0 {
			skipped.WriteString(c.Path + "\x00")
		}
	}
	err := a.onIndex(ctx, temp, gone.String()+info.String(), "update-index", "-z", "--index-info")
	if err == nil && skipped.Len() > 0 {
		err = a.onIndex(ctx, temp, skipped.String(), "update-index", "-z", "--skip-worktree", "--stdin")
	}
	if err == nil && intended.Len() > 0 {
		err = a.onIndex(ctx, temp, intended.String(), "add", "-N", "-f", "--pathspec-file-nul", "--pathspec-from-file=-")
	}
	return err
}

// swapIndex puts next in place under git's own lock, if the index is still old.
func (a *applying) swapIndex(ctx context.Context, old, next indexFile) (bool, error) {
	waiting, held := a.at(nextIndex), a.at("index.lock")
	defer os.Remove(waiting)
	// A little earlier, so that its stamp differs.
	if err := errors.Join(replace(waiting, next.Data), os.Chtimes(waiting, time.Time{}, next.Time.Add(-time.Microsecond))); err != nil {
		return false, err
	}
	var err error
	if !retry(ctx, patience, func() bool {
		if err = os.Link(waiting, held); err != nil && !errors.Is(err, os.ErrExist) {
			err = createWith(held, next.Data) // a file system with no hard links
		}
		return !errors.Is(err, os.ErrExist)
	}) {
		return false, fmt.Errorf("%s exists. Your own git is at work, or has left that file behind", held)
	} else if err != nil {
		return false, err
	}
	if now, err := readIndex(a.at("index")); err != nil || now.version() != old.version() {
		return false, errors.Join(err, os.Remove(held))
	}
	return true, os.Rename(held, a.at("index"))
}

func createWith(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
