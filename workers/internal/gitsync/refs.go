package gitsync

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
)

// moveRefs changes refs, each only if it still has its old value.
func (f folder) moveRefs(ctx context.Context, moves []change, why string) error {
	var gone, rest strings.Builder
	for _, c := range moves {
		old := cmp.Or(c.Old, f.zero())
		if !f.isID(old) && c.Old != "" {
			old = "" // git cannot compare a symbolic ref's own value
		}
		if c.New == "" {
			fmt.Fprintf(&gone, "delete %s\x00%s\x00", c.Name, old)
		} else if f.isID(c.New) {
			fmt.Fprintf(&rest, "update %s\x00%s\x00%s\x00", c.Name, c.New, old)
		}
	}
	// Deletions go first and apart: git refuses to replace a/b by a in one transaction.
	for _, batch := range []string{gone.String(), rest.String()} {
		if batch == "" {
			continue
		}
		// Without the last word, input that a kill cut short would be applied.
		if _, err := f.git(ctx, "start\x00"+batch+"commit\x00", "update-ref", "-m", why, "--no-deref", "-z", "--stdin"); err != nil {
			return err
		}
	}
	for _, c := range moves {
		if target, ok := strings.CutPrefix(c.New, symbolic); ok {
			if _, err := f.git(ctx, "", "symbolic-ref", c.Name, target); err != nil {
				return err
			}
		}
	}
	return nil
}

// moveHead switches HEAD, and logs it as git does, so that `git switch -` works.
func (f folder) moveHead(ctx context.Context, old, now string) (err error) {
	if old == now {
		return nil
	}
	short := func(value string) string { return strings.TrimPrefix(value, symbolic+"refs/heads/") }
	why := "checkout: moving from " + short(old) + " to " + short(now)
	if target, ok := strings.CutPrefix(now, symbolic); ok {
		_, err = f.git(ctx, "", "symbolic-ref", "-m", why, "HEAD", target)
	} else if f.isID(old) {
		_, err = f.git(ctx, "", "update-ref", "-m", why, "--no-deref", "HEAD", now, old)
	} else {
		_, err = f.git(ctx, "", "update-ref", "-m", why, "--no-deref", "HEAD", now)
	}
	return err
}

// droppedRef is the ref whose log keeps what the sandbox deleted.
const droppedRef = "refs/bulkhead/dropped"

// applyRefs makes the offer's changes to the refs and HEAD. The user's own changes win, and ours then get a side branch.
func (a *applying) applyRefs(ctx context.Context) error {
	now, err := a.values()
	if err != nil {
		return err
	}
	busy, head := a.checkedOut(), a.offer.Head
	var moves []change
	aside := func(name, id, why string) {
		side := fmt.Sprintf("refs/heads/bulkhead/%s-%.8s", strings.ReplaceAll(shortRef(name), "/", "-"), id)
		if a.kinds[id] != "commit" {
			side = "refs/tags/" + shortRef(side)
		}
		if now.Refs[side] == "" && !slices.ContainsFunc(moves, func(c change) bool { return c.Name == side }) {
			moves = append(moves, change{side, "", id})
		}
		a.note("%q %s, so the sandbox's work on it is on %q\nMerge or cherry-pick it from there.", shortRef(name), why, shortRef(side))
	}
	// The branch that the user's HEAD ends on must stay.
	keep := now.Head
	if now.Head == head.Old {
		keep = head.New
	}
	for _, c := range a.offer.Refs {
		has, remote := now.Refs[c.Name], strings.HasPrefix(c.Name, "refs/remotes/")
		switch {
		case has == c.New:
		case c.New == "" && (has != c.Old || busy[c.Name] || keep == symbolic+c.Name && keep != head.New):
			a.note("%q was not deleted in your repository, where it has moved or is checked out", shortRef(c.Name))
		case has != c.Old && a.reaches(ctx, has, c.New): // it was applied before a crash, and has gone on
		case busy[c.Name]:
			aside(c.Name, c.New, "is checked out in another worktree")
		case has != c.Old && !a.reaches(ctx, c.New, has):
			if !remote {
				aside(c.Name, c.New, "changed both in your repository and in the sandbox")
			}
		case c.New != "" && has == "" && a.clashes(now.Refs, c.Name):
			if !remote {
				aside(c.Name, c.New, "clashes with the name of one of your refs")
			}
		default:
			if a.isID(has) && !remote && (c.New == "" || strings.HasPrefix(c.Name, "refs/tags/")) {
				if err := a.backUp(ctx, c.Name, has); err != nil {
					return err
				}
			}
			moves = append(moves, change{c.Name, has, c.New})
		}
	}
	target := head.New
	switch branch := strings.TrimPrefix(target, symbolic); {
	case head.Old == head.New || now.Head == head.New:
		target = now.Head
	case now.Head != head.Old:
		if target = now.Head; a.isID(head.New) && !a.reaches(ctx, now.commit(), head.New) {
			aside("HEAD", head.New, "moved both in your repository and in the sandbox")
		} else if !a.isID(head.New) {
			a.note("your repository was switched while the sandbox switched to %q, and stays where you put it", shortRef(branch))
		}
	case busy[branch] && a.isID(now.Refs[branch]):
		target = now.Refs[branch]
		a.note("%q is checked out in another worktree, so HEAD is detached at its commit", shortRef(branch))
	}
	if err := a.moveRefs(ctx, moves, "bulkhead: changed in the sandbox"); err != nil {
		return err
	}
	return a.moveHead(ctx, now.Head, target)
}

func shortRef(name string) string {
	for _, space := range refSpaces {
		if short, ok := strings.CutPrefix(name, space); ok {
			return short
		}
	}
	return name
}

// clashes reports whether a ref that stays is a folder of name, or lies under it.
func (a *applying) clashes(refs map[string]string, name string) bool {
	if a.folders == nil {
		a.folders = map[string]bool{}
		gone := map[string]bool{}
		for _, c := range a.offer.Refs {
			gone[c.Name] = c.New == "" && refs[c.Name] == c.Old
		}
		for ref := range refs {
			if !gone[ref] {
				a.folders[ref] = true
				for _, dir := range parents(ref) {
					a.folders[dir+"/"] = true
				}
			}
		}
	}
	return a.folders[name+"/"] || slices.ContainsFunc(parents(name), func(dir string) bool { return a.folders[dir] })
}

func parents(name string) (dirs []string) {
	for i := range len(name) {
		if name[i] == '/' {
			dirs = append(dirs, name[:i])
		}
	}
	return dirs
}

// backUp keeps an object for as long as git keeps a reflog.
func (a *applying) backUp(ctx context.Context, name, id string) error {
	_, err := a.git(ctx, "", "update-ref", "--create-reflog", "--no-deref", "-m", oneLine(name), droppedRef, id)
	return err
}

// checkedOut lists the branches that the repository's other worktrees are on, or are rebasing.
func (a *applying) checkedOut() map[string]bool {
	busy := map[string]bool{}
	var dirs []string
	entries, _ := os.ReadDir(a.shared("worktrees")) // most have none
	for _, entry := range entries {
		dirs = append(dirs, a.shared("worktrees", entry.Name()))
	}
	// A bare repository has no index, and its HEAD is not checked out.
	if exists(a.shared("index")) {
		dirs = append(dirs, a.common)
	}
	for _, dir := range dirs {
		if other := (folder{dir: dir}); dir != a.dir {
			for _, name := range []string{"HEAD", "rebase-merge/head-name", "rebase-apply/head-name"} {
				busy[strings.TrimPrefix(strings.TrimSpace(readText(other.at(name))), symbolic)] = true
			}
		}
	}
	return busy
}
