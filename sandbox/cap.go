package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CapOption is the key of a Cap, as JSON, in a query's Options.
const CapOption = "managed"

// Cap is the part of an administrator's policy that only a machine's facts can be held to.
type Cap struct {
	// Name is how a refusal speaks of the policy.
	Name    string
	Weakest Strength
	// Read and Write are folders, in which * stands for any one name. Nil is no cap. What may be written may be read.
	Read, Write []string
}

// Check returns an error if the policy does not allow a path, which has no links in it.
func (c Cap) Check(path string, write bool) error {
	roots, act := c.Write, "changes to"
	if !write {
		if roots, act = slices.Concat(c.Read, c.Write), "reading"; c.Read == nil {
			return nil
		}
	} else if c.Write == nil && c.Read != nil {
		roots = c.Read
	} else if c.Write == nil {
		return nil
	}
	names := func(path string) []string {
		return strings.FieldsFunc(filepath.ToSlash(path), func(c rune) bool { return c == '/' })
	}
	if slices.ContainsFunc(roots, func(root string) bool {
		above, own := names(root), names(path)
		return len(above) <= len(own) && slices.EqualFunc(above, own[:len(above)], func(pattern, name string) bool {
			fits, _ := filepath.Match(pattern, name)
			return fits
		})
	}) {
		return nil
	}
	return fmt.Errorf("%s does not allow %s %s", c.Name, act, path)
}

// Admits returns an error for a sandbox that is too weak.
func (c Cap) Admits(walls Isolation) error {
	if ranks := []Strength{None, Reduced, Full}; slices.Index(ranks, walls.Strength) < slices.Index(ranks, c.Weakest) {
		return fmt.Errorf("%s needs a sandbox of %s strength, and that of %s is %s\n%s", c.Name, c.Weakest, walls.Backend, walls.Strength,
			strings.TrimSpace(walls.Fix+" `bulkhead doctor` shows what works here."))
	}
	return nil
}

func (c Cap) checkAll(read, write []string) error {
	for i, path := range slices.Concat(read, write) {
		if err := c.Check(path, i >= len(read)); err != nil {
			return err
		}
	}
	return nil
}

// HoldToCap refuses facts that exceed the query's Cap, if it has one. An extension's paths stop only that extension.
func HoldToCap(q Query, f *Facts) error {
	var c Cap
	if q.Options[CapOption] == "" || q.TryAll { // which only looks
		return nil
	} else if err := json.Unmarshal([]byte(q.Options[CapOption]), &c); err != nil {
		return err
	}
	if err := c.Admits(f.Isolation); err != nil {
		return err
	}
	for worker, named := range f.Apart.Named {
		if err := c.checkAll(named.Read, named.Write); err != nil {
			f.Apart.Named[worker] = NamedFacts{Fault: err.Error()}
		}
	}
	if err := c.checkWorkspace(q, f); err != nil {
		return err
	} else if err := c.checkAll(slices.Concat(f.AllowRead, f.Documents), f.AllowWrite); err != nil {
		return fmt.Errorf("%w\nIf a flag, a setting or an approval saved in %s names it, take it out.", err, filepath.Join(filepath.Dir(q.DataDir), "approvals.json"))
	}
	return nil
}

func (c Cap) checkWorkspace(q Query, f *Facts) error {
	err := c.Check(cmp.Or(f.Origin, f.Workspace), true) // a worktree itself is Bulkhead's
	if err == nil || q.Bare {
		return nil
	} else if standsIn(q) {
		if entries, unread := os.ReadDir(q.Workspace); unread != nil || len(entries) > 0 {
			return fmt.Errorf("%w\nThat folder is Bulkhead's own, and must be empty.", err)
		}
		return nil
	}
	roots := c.Write
	if roots == nil {
		roots = c.Read
	}
	return fmt.Errorf("%w\nIt allows a workspace in: %s.", err, cmp.Or(strings.Join(roots, ", "), "no folder"))
}

// standsIn reports whether the workspace is one of the folders that a console keeps empty
// beside its cache and its state, for work that needs no workspace.
func standsIn(q Query) bool {
	return q.Worktree == "" && slices.ContainsFunc([]string{q.CacheDir + "-empty", filepath.Dir(q.StoreDir) + "-chat"}, func(folder string) bool {
		above, err := filepath.EvalSymlinks(filepath.Dir(folder))
		return err == nil && q.Workspace == filepath.Join(above, filepath.Base(folder))
	})
}
