package ferry

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	heads = "refs/heads/"
	// maxBranches is how many names Land tries.
	maxBranches = 20
)

// collect offers the pod's commits, and one more with its uncommitted work, unless the branch has just that.
func collect(g git, o Order, out io.Writer) error {
	file, err := os.Open(filepath.Join(o.Temp, startFile))
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := ReadLine[Bill](file)
	if err == nil {
		g, err = g.aside(o.Temp)
	}
	if err != nil {
		return err
	}
	b := Bill{Head: g.resolve("HEAD^{commit}")}
	if b.Tree, b.Left, err = g.snapshot(nil); err != nil {
		return err
	}
	known := []string{start.Head}
	head, tree := start.Head, start.Tree
	if kept := o.Home.Tip; kept != "" && !o.Home.Merged && g.resolve(kept+"^{commit}") != "" {
		known = append(known, kept)
		head, tree = g.split(kept)
	}
	if b.Head == head && b.Tree == tree {
		return WriteLine(out, b)
	}
	if b.Tip, err = g.join(b.Head, b.Tree); err != nil {
		return err
	} else if err := WriteLine(out, b); err != nil {
		return err
	}
	wanted := b.Tip + "\n"
	for _, id := range known {
		if id != "" && g.resolve(id+"^{commit}") != "" {
			wanted += "^" + id + "\n"
		}
	}
	return g.stream(strings.NewReader(wanted), out, "pack-objects", "--quiet", "--stdout", "--delta-base-offset", "--revs")
}

// land takes a pack from the pod, and moves the session's branch to its tip. A branch that the user has
// moved or checked out, or that would lose commits, stays as it is, and the next name is taken.
func land(g git, o Order, in *os.File, out io.Writer) error {
	g = g.with("GIT_DIR=" + o.GitDir)
	tip := o.Sent.Tip
	if !IsID(tip) {
		return fmt.Errorf("%.80q is not the name of a commit", tip)
	}
	// A pack that is refused must leave nothing in the repository, so it is tried elsewhere first.
	trial, err := g.aside(o.Temp)
	if err != nil {
		return err
	}
	defer os.RemoveAll(filepath.Join(o.Temp, "objects"))
	if err := trial.take(in, "--strict"); err != nil {
		return err
	} else if trial.resolve(tip+"^{commit}") != tip {
		return fmt.Errorf("%s is not a commit that was sent", tip)
	} else if err := admit(g, filepath.Join(o.Temp, "objects", "pack")); err != nil {
		return err
	}
	trees, err := g.run("worktree", "list", "--porcelain")
	if err != nil {
		return err
	}
	home, number := o.Home, numberOf(o.Home.Name, o.Stem)
	for range maxBranches {
		now := g.resolve(heads + home.Name)
		free := now == "" || now == home.Tip && (home.Merged || g.keeps(tip, now))
		if free && !slices.Contains(strings.Split(trees, "\n"), "branch "+heads+home.Name) {
			if _, err := g.run("update-ref", "--no-deref", "--create-reflog", "-m", "bulkhead: from the pod", heads+home.Name, tip, now); err != nil {
				return err
			}
			return WriteLine(out, Bill{Home: Branch{Name: home.Name, Tip: tip}})
		}
		number++
		home = Branch{Name: fmt.Sprint(o.Stem, "-", number)}
	}
	return fmt.Errorf("the branch %s and the next %d are taken", o.Home.Name, maxBranches-1)
}

// keeps reports whether tip has all the commits of an earlier one. What was uncommitted then is not among them.
func (g git) keeps(tip, earlier string) bool {
	head, _ := g.split(earlier)
	if head == "" {
		return true
	}
	_, err := g.run("merge-base", "--is-ancestor", head, tip)
	return err == nil
}

// admit adds the packs in a folder as loose objects, so that many small saves do not leave as many packs.
func admit(g git, folder string) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if err == nil && strings.HasSuffix(entry.Name(), ".pack") {
			var file *os.File
			if file, err = os.Open(filepath.Join(folder, entry.Name())); err == nil {
				err = errors.Join(g.stream(file, io.Discard, "unpack-objects", "-q"), file.Close())
			}
		}
	}
	return err
}
