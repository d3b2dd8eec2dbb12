package checkpoint

import (
	"cmp"
	"fmt"
	"slices"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
)

const (
	maxListed = 200
	// maxCompared is the largest file whose lines are counted. maxHunks is the bytes of hunks in one answer.
	maxCompared = 2 << 20
	maxHunk     = 64 << 10
	maxHunks    = 512 << 10
	// foldAt is how many files a folder that came or went whole must have to be listed as one.
	foldAt = 20
)

// beyond says why a change cannot be taken back, if so.
func beyond(c change) string {
	switch {
	case c.Before.Kind == large:
		return fmt.Sprintf("it was too large to save (the limit is %d MiB, or %d MiB after the first %d GiB)", maxFile>>20, smallFile>>20, maxCopied>>30)
	case c.Before.Kind == unreadable:
		return "it could not be read, so it was not saved"
	case c.Before.Kind == repository || c.After.Kind == repository:
		return "undo never changes a .git"
	case c.Before.Kind == hidden:
		return "it is hidden"
	case !c.Before.restorable() || c.After.Kind == watched:
		return "it is ignored"
	}
	return ""
}

// summarize lists changes, which are in order: first those that run by themselves or are left.
func (s *store) summarize(changes []change, left map[relPath]string, withHunks bool) relayed.Changes {
	type line struct {
		change
		runs, left string
	}
	// top maps each path in a folder that came or went to the outermost such folder.
	top, holds := map[relPath]relPath{}, map[relPath]int{}
	for _, c := range changes {
		if parent, _ := c.Path.split(); top[parent] != "" {
			if top[c.Path] = top[parent]; c.Before.Kind != dir && c.After.Kind != dir {
				holds[top[parent]]++
			}
		} else if c.Before.Kind+c.After.Kind == dir && (c.Before.Kind == absent || c.After.Kind == absent) {
			top[c.Path] = c.Path
		}
	}
	var urgent, plain []line
	for _, c := range changes {
		l, inside := line{c, s.runs(c), cmp.Or(left[c.Path], beyond(c))}, top[c.Path]
		folded := holds[inside] >= foldAt && !withHunks
		switch {
		case l.runs != "" || l.left != "":
			urgent = append(urgent, l)
		case inside == "", folded && inside == c.Path:
			plain = append(plain, l)
		case !folded && (c.Before.Kind != dir && c.After.Kind != dir || holds[inside] == 0):
			plain = append(plain, l)
		}
	}
	slices.SortStableFunc(urgent, func(a, b line) int { return len(a.Path.names()) - len(b.Path.names()) })
	all := append(urgent, plain...)
	summary := relayed.Changes{Files: []relayed.FileChange{}, Total: len(all), Worktree: s.worktree}
	room := maxHunks
	for _, l := range all[:min(len(all), maxListed)] {
		f, diff := s.describeChange(l.change)
		if f.Runs, f.Left = l.runs, l.left; holds[l.Path] > 0 {
			f.Detail = fmt.Sprintf("%d files", holds[l.Path])
		}
		if withHunks {
			for _, hunk := range diff.Hunks(maxHunk) {
				if room -= len(hunk); room < 0 {
					f.Detail = "the diff is cut short"
					break
				}
				f.Hunks = append(f.Hunks, hunk)
			}
		}
		summary.Files = append(summary.Files, f)
	}
	return summary
}

func (s *store) describeChange(c change) (f relayed.FileChange, diff text.Diff) {
	f = relayed.FileChange{Path: scope.Quote(text.Clip(string(c.Path), 1024)), Action: "changed"}
	shown := c.After
	switch {
	case c.Before.Kind == absent:
		f.Action = "added"
	case c.After.Kind == absent:
		f.Action, shown = "deleted", c.Before
	case c.Before.Kind == c.After.Kind && c.Before.Mode != c.After.Mode:
		f.Detail = fmt.Sprintf("mode %o to %o", c.Before.Mode.Perm(), c.After.Mode.Perm())
	case c.Before.Kind != c.After.Kind && c.Before.restorable() && c.After.restorable():
		f.Detail = "was a " + [...]string{file: "file", link: "link", dir: "folder"}[c.Before.Kind]
	}
	switch shown.Kind {
	case dir:
		f.Path += "/"
	case link:
		target, _ := s.read(shown.Blob) // undo reports the damage
		f.Detail = "link to " + scope.Quote(text.Clip(string(target), 200))
	case large:
		f.Detail = "large"
	case file:
		if before, after, ok := s.texts(c); ok {
			diff = text.Compare(before, after)
			f.Added, f.Removed = diff.Added, diff.Removed
		} else if c.Before.restorable() {
			f.Detail = cmp.Or(f.Detail, fmt.Sprintf("%d bytes", shown.Blob.Size))
		}
	}
	return f, diff
}

// texts returns both sides of a change, if they can be compared by line.
func (s *store) texts(c change) (before, after string, ok bool) {
	var sides [2]string
	for i, e := range []entry{c.Before, c.After} {
		if e.Kind > file || e.Blob.Size > maxCompared {
			return "", "", false
		}
		raw, err := s.read(e.Blob)
		if err != nil || text.Binary(raw) {
			return "", "", false
		}
		sides[i] = string(raw)
	}
	return sides[0], sides[1], true
}
