package gitsync

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
)

// maxListed is how many uncommitted paths a report names.
const maxListed = 20

// leave reports what was done in a worktree, and removes what holds no work. In any doubt it keeps.
func (k *treeKeeper) leave(ctx context.Context, call sdk.Call, r treeRequest) (treeAnswer, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	w, err := findTree(call, r)
	if err == nil {
		err = k.hold(w)
	}
	if err != nil {
		return treeAnswer{}, err
	}
	defer k.release(w)
	kept := fmt.Sprintf("The worktree %s is kept, at %s. enter_worktree with that name returns to it.", w.name, scope.Quote(w.path))
	own := w.own()
	if own.dir == "" {
		return treeAnswer{Text: kept + " The repository no longer lists it."}, nil
	}
	commits, err := w.newCommits(ctx, own.commit(ctx, "HEAD"))
	branch, onBranch := strings.CutPrefix(strings.TrimSpace(readText(own.at("HEAD"))), "ref: refs/heads/")
	text := "It has no new commits."
	switch {
	case err != nil:
		text = "Its commits could not be counted: " + err.Error() + "."
	case commits != "0" && onBranch:
		text = fmt.Sprintf("New commits on the branch %s: %s. Nothing is merged.", scope.Quote(branch), commits)
	case commits != "0":
		text = fmt.Sprintf("New commits at %.12s, which is on no branch: %s.", own.commit(ctx, "HEAD"), commits)
	}
	if why := w.unfinished(ctx); why != "" {
		text = kept + "\n" + text + "\n" + why
	} else if err != nil || commits != "0" && (!r.Remove || !onBranch) {
		text = kept + "\n" + text
	} else if err := w.remove(ctx); err != nil {
		text = fmt.Sprintf("The worktree %s could not be removed: %v\n%s", w.name, err, text)
	} else {
		text = fmt.Sprintf("The worktree %s had nothing uncommitted, and is removed, with any ignored files.\n%s", w.name, text)
	}
	return treeAnswer{Text: text}, nil
}

// newCommits counts, in decimal, the commits up to tip that the outer work tree lacks.
func (w worktree) newCommits(ctx context.Context, tip string) (string, error) {
	if !w.outer.isID(tip) {
		return "", errors.New("it has no commit")
	}
	out, err := w.outer.git(ctx, "", "rev-list", "--count", tip, "--not", "HEAD", "--")
	return strings.TrimSpace(out), err
}

// unfinished says what only the worktree holds, if anything.
func (w worktree) unfinished(ctx context.Context) string {
	paths, err := w.uncommitted(ctx)
	if err != nil {
		return "It could not be checked for uncommitted changes: " + err.Error()
	}
	if len(paths) > 0 {
		text := "Not committed:"
		for _, path := range paths[:min(len(paths), maxListed)] {
			text += "\n  " + scope.Quote(path)
		}
		if len(paths) > maxListed {
			text += fmt.Sprintf("\n  and %d more", len(paths)-maxListed)
		}
		return text
	}
	own := w.own()
	for _, name := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply", "sequencer"} {
		if exists(own.at(name)) {
			return "A merge, rebase, pick or revert is under way."
		}
	}
	if exists(own.at("locked")) {
		return "It is locked."
	}
	return ""
}

// remove does not use `git worktree remove`, which would run status under the repository's config.
func (w worktree) remove(ctx context.Context) error {
	own := w.own()
	if err := os.RemoveAll(w.path); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(own.dir), os.RemoveAll(w.data), os.Remove(w.data+".lock")); err != nil {
		return err
	}
	ref := "refs/heads/" + w.branch()
	tip := w.outer.commit(ctx, ref)
	if commits, _ := w.newCommits(ctx, tip); commits != "0" { // in doubt, the branch stays
		return nil
	}
	checkedOut, err := w.outer.git(ctx, "", "for-each-ref", "--format=%(worktreepath)", ref)
	if err == nil && strings.TrimSpace(checkedOut) == "" {
		_, err = w.outer.git(ctx, "", "update-ref", "--no-deref", "-d", ref, tip)
	}
	return err
}
