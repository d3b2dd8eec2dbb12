package warden

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/sandbox"
	"bulkhead/workers/internal/scope"
)

// repo is a place that the user's git obeys, as it may stand: a git folder, a pointer file, or hooks or config elsewhere.
type repo struct {
	identity
	// Made says that a command made it, or may have.
	Made  bool            `json:"made,omitempty"`
	Items map[string]item `json:"items,omitempty"`
	// Walled says that no command could write it, so that whatever it holds is the user's.
	Walled bool `json:"walled,omitempty"`
}

// keeper keeps commands from changing what the user's git runs.
type keeper struct {
	args  watchArgs
	tree  *tree
	store *store
	// common is the git folder that the workspace's own repository shares with its worktrees.
	common string
	// frozen are the guarded paths that were there to be mounted read-only.
	frozen []string
	// walled are the repositories that no command can have written.
	walled []string
	// surveys has the latest of each place. almost has folders with a HEAD that are not git's, as yet.
	surveys map[string]*surveyor
	almost  stamps
	// pointers are those that commands made. Where one leads can change while it does not.
	pointers []string

	// These last for one review.
	state *state
	by    blame
	made  bool
	aside string
	// moved has where each work tree was, by where it is.
	moved map[string]string
	notes []string
}

// canWrite reports whether a command can write a path.
func (k *keeper) canWrite(path string) bool {
	return sandbox.Within(path, k.args.Scope.Write...) && !sandbox.Within(path, k.args.Scope.Data) &&
		(!k.args.Mounts || !sandbox.Within(path, k.walled...) && !sandbox.Within(path, k.frozen...))
}

// holds reports whether a review would find nothing.
func (k *keeper) holds() bool {
	for _, s := range k.surveys {
		if !s.stamps.hold() {
			return false
		}
	}
	for path := range k.tree.places {
		if _, almost := k.almost[path]; !almost && k.surveys[path] == nil && k.canWrite(path) {
			return false
		}
	}
	return k.surveys != nil && k.almost.hold() && !slices.ContainsFunc(k.pointers, func(path string) bool { return !k.harmlessPointer(path) })
}

// review compares every place with the state, and either mends the place or updates the state.
func (k *keeper) review(s *state, by blame) (notes []string) {
	before, surveys := s.Repos, k.surveys
	k.state, k.by, k.aside, k.notes, k.pointers = s, by, "", nil, nil
	k.surveys, k.almost, k.moved, s.Repos = map[string]*surveyor{}, stamps{}, map[string]string{}, map[string]repo{}
	// One that a crashed session's command made is among the user's by now.
	k.walled = slices.DeleteFunc(slices.Clone(k.args.Git), func(path string) bool { return surveys == nil && by != user && !before[path].Walled })
	folders, pointers := k.places(before)
	for _, path := range slices.Concat(folders, pointers) {
		now := lstat(path)
		known, ok := k.recall(before, path, now)
		if k.by = by; slices.ContainsFunc(k.args.Git, func(top string) bool { return before[top].Walled && sandbox.Within(path, top) }) {
			k.by = user
		}
		known.Made, known.Walled = known.Made || !ok && k.by != user, false
		if now.found {
			known.identity = now.identity()
		}
		isFolder := slices.Contains(folders, path)
		k.settle(path, known, ok, isFolder, surveys[path])
		if !isFolder && known.Made && lstat(path).isFile() {
			k.pointers = append(k.pointers, path)
		}
	}
	for _, path := range k.guarded(folders) {
		known, ok := before[path]
		for to, from := range k.moved {
			if rel, inside := scope.Within(to, path); inside && !ok {
				known, ok = before[filepath.Join(from, rel)]
			}
		}
		if k.by = by; !ok || known.Walled { // only the user's own config names it
			k.by, known = user, repo{}
		}
		k.settle(path, known, true, false, surveys[path])
	}
	// Another session may have a grant or a backend under which these can be written.
	for path, known := range before {
		if _, ok := s.Repos[path]; !ok && !k.canWrite(path) && by != user {
			s.Repos[path] = known
		}
	}
	for _, path := range k.args.Git {
		if _, ok := s.Repos[path]; !ok && !k.canWrite(path) {
			s.Repos[path] = repo{Walled: true, Made: before[path].Made}
		}
	}
	return k.notes
}

// settle deals with each item of a place that is not as it is known.
func (k *keeper) settle(path string, known repo, remembered, isFolder bool, last *surveyor) {
	k.made = known.Made
	strict := k.by == call || k.by == job && known.Made
	now := last
	if last == nil || !last.stamps.hold() {
		now = survey(path, isFolder, last)
	}
	items, isPointer := maps.Clone(now.items), !isFolder && scope.IsGit(filepath.Base(path))
	var mended, kept []string
	both := maps.Clone(now.items)
	maps.Copy(both, known.Items)
	// A link's own path comes before those beneath it.
	for _, rel := range slices.Sorted(maps.Keys(both)) {
		old, is := known.Items[rel], now.items[rel]
		if isPointer && known.Made {
			old = item{}
		}
		if old == is || !strict && (!remembered || k.by == user) {
			continue
		}
		fix := k.judge(path, rel, old, is, isFolder, isPointer && (known.Made || old == item{}))
		switch {
		case fix == nil:
		case !strict:
			kept = append(kept, k.show(filepath.Join(path, rel)))
		default:
			if items[rel] = k.mend(filepath.Join(path, rel), is, fix); items[rel] == (item{}) {
				delete(items, rel)
			}
			mended = append(mended, k.show(filepath.Join(path, rel))+fix.detail)
		}
	}
	for rel, it := range items {
		if it.Sum != "" && !k.keepCopy(filepath.Join(path, rel), it.Sum) && strict {
			// It has changed again, so what was judged is not what is there. Its stamp brings another review.
			if items[rel] = known.Items[rel]; items[rel] == (item{}) {
				delete(items, rel)
			}
		}
	}
	known.Items = items
	k.state.Repos[path], k.surveys[path] = known, now
	k.report(known.Made, mended, kept)
}

func (k *keeper) report(made bool, mended, kept []string) {
	where := ""
	if _, err := os.Stat(k.aside); err == nil {
		where = " What the command wrote is in " + k.aside
	}
	switch {
	case len(mended) > 0 && made:
		k.notes = append(k.notes, fmt.Sprintf("set aside in a repository that a command made: %s\nYour own git would run what these name, outside the sandbox. The repository works without them.%s", some(mended), where))
	case len(mended) > 0:
		k.notes = append(k.notes, fmt.Sprintf("put back after a command changed it: %s\nYour own git would run what these name, outside the sandbox, so only you can change them, between calls.%s", some(mended), where))
	case len(kept) > 0:
		k.notes = append(k.notes, fmt.Sprintf("changed between calls, and kept: %s\nYour own git runs what these name. If you did not change them, a background command did.", some(kept)))
	}
}

func (k *keeper) show(path string) string { return scope.Scope(k.args.Scope).Show(path) }

// some joins the first few of a list.
func some(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
