package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bulkhead/cmd/bulkhead/internal/history"
)

// Old is the age at which Clean removes a project's unused caches, and as a rule a session.
const Old = 30 * 24 * time.Hour

// Tally counts things of one kind, and their bytes.
type Tally struct {
	Count int
	Bytes int64
}

// Report is what Clean freed.
type Report struct {
	Sessions, Scratch, Caches Tally
	// Data is the checkpoints, private git folders and decisions of workspaces that are gone.
	Data Tally
	// Kept says what was spared, and why.
	Kept []string

	err error
}

// Clean frees what is no longer needed, with the sessions that are older than age. It goes on after a failure, and returns them all.
func Clean(age time.Duration, exported bool) (Report, error) {
	var r Report
	// Old sessions may be all that still names a workspace.
	projects, err := known()
	if err != nil {
		return r, err
	}
	for _, p := range projects {
		r.clean(p)
	}
	sessions, err := history.Ledgers("")
	empty, unlisted := history.Empty()
	old, unsent, unpruned := Prune(sessions, age, exported, false)
	abandoned, _, unremoved := Prune(empty, time.Hour, exported, false)
	if unsent > 0 {
		r.Kept = append(r.Kept, Unsent(unsent))
	}
	for _, s := range slices.Concat(old, abandoned) {
		r.Sessions = Tally{r.Sessions.Count + 1, r.Sessions.Bytes + s.Bytes}
	}
	return r, errors.Join(r.err, err, unlisted, unpruned, unremoved)
}

// Forget is Clean for the project of one workspace, if that is gone.
func Forget(workspace string) error {
	var r Report
	r.clean(Project{Workspace: workspace, Used: time.Now(), Gone: gone(workspace)})
	return r.err
}

func (r *Report) clean(p Project) {
	state, cache, err := folders(p.Workspace)
	if err == nil && missing(state) && missing(cache) {
		return
	}
	var mark *os.File
	if err == nil {
		mark, err = openMark(state)
	}
	if err == nil {
		defer mark.Close()
		err = claim(mark)
	}
	scratch := inside(filepath.Join(cache, "scratch"))
	switch {
	case errors.Is(err, errInUse) || slices.ContainsFunc(scratch, func(path string) bool { return InUse(filepath.Base(path)) }):
		r.Kept = append(r.Kept, "all of "+p.Workspace+": it is in use")
	case err != nil:
		r.err = errors.Join(r.err, err)
	case p.Gone:
		top, hash := filepath.Join(state, "..", ".."), filepath.Base(state)
		typed := filepath.Join(top, "prompts", hash+".jsonl")
		r.remove(&r.Caches, cache, filepath.Join(top, "store", "index-"+hash+".db"), typed, typed+".lock")
		r.removeData(p, state)
	default:
		for _, path := range scratch {
			r.remove(&r.Scratch, path)
		}
		if time.Since(p.Used) > Old {
			// The folder itself tells later sessions that workers have written this workspace.
			r.remove(&r.Caches, inside(cache)...)
		}
	}
}

func (r *Report) removeData(p Project, state string) {
	unsynced := slices.DeleteFunc(inside(filepath.Join(state, "data", "git")), synchronised)
	if len(unsynced) == 0 {
		r.remove(&r.Data, state)
		return
	}
	r.remove(&r.Data, filepath.Join(state, "data", "checkpoint"))
	for _, path := range unsynced {
		r.Kept = append(r.Kept, fmt.Sprintf("%s: it may hold git work that never reached %s", path, p.Workspace))
	}
}

// remove counts paths as one thing, if any of them exists.
func (r *Report) remove(tally *Tally, paths ...string) {
	removed := 0
	for _, path := range slices.DeleteFunc(paths, missing) {
		freed, err := RemoveAll(path)
		if tally.Bytes, r.err = tally.Bytes+freed, errors.Join(r.err, err); err == nil {
			removed = 1
		}
	}
	tally.Count += removed
}
