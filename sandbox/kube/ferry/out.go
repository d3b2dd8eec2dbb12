package ferry

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// depth is how many commits go to the pod.
const depth = 1000

// pack sends the workspace as it stands, or else the session's branch, if that has work which HEAD lacks.
func pack(g git, o Order, find Finder, out io.Writer) error {
	g, err := g.aside(o.Temp)
	if err != nil {
		return err
	}
	b := Bill{Head: g.resolve("HEAD^{commit}"), Ref: g.ask("symbolic-ref", "--quiet", "HEAD"), Format: g.ask("rev-parse", "--show-object-format"), Home: latest(g, o.Stem)}
	tip := b.Head
	if b.Home.Tip != "" && !b.Home.Merged {
		tip = b.Home.Tip
		b.Head, b.Tree = g.split(tip)
	} else if hidden, err := find(g.dir, o.Hide, o.Warden); err != nil {
		return fmt.Errorf("cannot tell which files to hide: %w", err)
	} else if b.Tree, b.Left, err = g.snapshot(hidden); err != nil {
		return err
	}
	walk := []string{"rev-list", "--max-count=" + strconv.Itoa(depth), b.Tree}
	if tip != "" {
		walk = append(walk, tip)
	}
	commits, err := g.run(append(walk, "--parents")...)
	if err != nil {
		return err
	}
	b.Shallow = edge(commits, g.ask("rev-parse", "--is-shallow-repository") == "true")
	objects, err := g.run(append(walk, "--objects")...)
	if err == nil {
		err = WriteLine(out, b)
	}
	if err != nil {
		return err
	}
	return g.stream(strings.NewReader(objects+"\n"), out, "pack-objects", "--quiet", "--stdout", "--delta-base-offset")
}

// latest finds the last of a session's branches.
func latest(g git, stem string) Branch {
	found, highest := Branch{Name: stem}, 0
	for line := range strings.Lines(g.ask("for-each-ref", "--format=%(objectname) %(refname)", heads+stem, heads+stem+"-*")) {
		tip, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		name := strings.TrimPrefix(ref, heads)
		if n := numberOf(name, stem); n > highest {
			found, highest = Branch{Name: name, Tip: tip}, n
		}
	}
	if found.Tip != "" {
		_, err := g.run("merge-base", "--is-ancestor", found.Tip, "HEAD")
		found.Merged = err == nil
	}
	return found
}

// numberOf is 1 for the stem itself, and 0 for a name that is not of its series.
func numberOf(name, stem string) int {
	if name == stem {
		return 1
	}
	n, _ := strconv.Atoi(strings.TrimPrefix(name, stem+"-"))
	return max(n, 0)
}

// edge picks, from the output of rev-list --parents, the commits at which the history is cut.
func edge(commits string, cutAlready bool) (shallow []string) {
	listed := map[string]bool{}
	for line := range strings.Lines(commits) {
		listed[strings.Fields(line)[0]] = true
	}
	for line := range strings.Lines(commits) {
		ids := strings.Fields(line)
		if cutAlready && len(ids) == 1 || slices.ContainsFunc(ids[1:], func(parent string) bool { return !listed[parent] }) {
			shallow = append(shallow, ids[0])
		}
	}
	return shallow
}

// startFile, in the pod's Order.Temp, has the bill that was unpacked.
const startFile = "start"

// unpack makes the clone. In a pod that has one already, it changes nothing and reads no pack.
func unpack(g git, o Order, in *os.File, out io.Writer) error {
	if _, err := os.Stat(filepath.Join(o.Temp, startFile)); err == nil {
		return WriteLine(out, Bill{})
	}
	b := o.Sent
	// The bill that comes back asks for the pack.
	if _, err := g.run("init", "--quiet", "--template=", "--object-format="+b.Format); err != nil {
		return err
	} else if err := cmp.Or(WriteLine(out, Bill{Tree: b.Tree}), g.take(in)); err != nil {
		return err
	}
	if len(b.Shallow) > 0 {
		if err := os.WriteFile(filepath.Join(g.dir, ".git", "shallow"), []byte(strings.Join(b.Shallow, "\n")+"\n"), 0o644); err != nil {
			return err
		}
	}
	steps := [][]string{{"read-tree", "--reset", "-u", b.Tree}}
	switch {
	case b.Head == "":
		steps = append(steps, []string{"symbolic-ref", "HEAD", cmp.Or(b.Ref, heads+"main")}, []string{"read-tree", "--empty"})
	case b.Ref == "":
		steps = append(steps, []string{"update-ref", "--no-deref", "HEAD", b.Head}, []string{"reset", "--quiet"})
	default:
		steps = append(steps, []string{"symbolic-ref", "HEAD", b.Ref}, []string{"update-ref", b.Ref, b.Head}, []string{"reset", "--quiet"})
	}
	for _, args := range steps {
		if _, err := g.run(args...); err != nil {
			return err
		}
	}
	if err := intend(g); err != nil {
		return err
	}
	start, err := os.Create(filepath.Join(o.Temp, startFile))
	if err != nil {
		return err
	}
	return errors.Join(WriteLine(start, b), start.Close())
}

// intend marks the files that were sent although they are ignored, so that they come back with the rest.
func intend(g git) error {
	ignored, err := g.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
	if err != nil || ignored == "" {
		return err
	}
	_, err = g.feed(ignored, "add", "--force", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}
