package soak

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// scene has the content of each file that calls change or create. One that is absent has none.
type scene map[string]string

// sighting is a scene between turns, when the model had made so many calls.
type sighting struct {
	scene
	calls int
}

// look keeps the workspace as it is now, for filesFollowCalls. No call may be running.
func (w *world) look() scene {
	now := scene{}
	created, _ := filepath.Glob(filepath.Join(w.Workspace, made, "*.txt"))
	for _, name := range slices.Concat(files, created) {
		now[strings.TrimPrefix(name, w.Workspace+"/")] = w.Read(name)
	}
	w.model.mu.Lock()
	defer w.model.mu.Unlock()
	w.sightings = append(w.sightings, sighting{now, len(w.model.calls)})
	return now
}

// filesFollowCalls explains each sighting by the one before it and the calls between, and then forgets all but the last.
// It waits for a recovery, since only then has the model been told what became of those calls.
func (w *world) filesFollowCalls() (err error) {
	w.look()
	w.model.mu.Lock()
	defer w.model.mu.Unlock()
	for ; len(w.sightings) > 1; w.sightings = w.sightings[1:] {
		from, to := w.sightings[0], w.sightings[1]
		calls, names := w.model.calls[from.calls:to.calls], maps.Clone(from.scene)
		maps.Copy(names, to.scene)
		for _, c := range calls {
			if c.file != "" && c.file != made {
				names[c.file] = ""
			}
		}
		for name := range names {
			err = errors.Join(err, replay(name, from.scene[name], calls, to.scene[name]))
		}
	}
	return err
}

// replay follows all that one file may hold. A call that worked has changed it, one that did not run has not, and any other may have.
// A read comes before each change, so one that a later write replaces is seen too.
func replay(name, before string, calls []*call, after string) error {
	possible, story := []string{before}, fmt.Sprintf("it began as %q", head(before))
	for _, c := range calls {
		if c.file == "" || !strings.HasPrefix(name+"/", c.file+"/") || c.neverRan() {
			continue
		}
		story += "\n  " + c.String()
		if c.change == nil {
			if c.worked() {
				possible = slices.DeleteFunc(possible, func(content string) bool { return head(content) != head(c.Result) })
			}
			if len(possible) == 0 {
				return fmt.Errorf("a read of %s does not follow from the calls: %s", name, story)
			}
			continue
		}
		var next []string
		for _, content := range possible {
			if next = append(next, c.change(content)); !c.worked() {
				next = append(next, content)
			}
		}
		slices.Sort(next)
		possible = slices.Compact(next)
	}
	if !slices.Contains(possible, after) {
		return fmt.Errorf("%s does not follow from the calls: it is %q, and %s", name, head(after), story)
	}
	return nil
}

var headLines = regexp.MustCompile(`edits:[ \d]*|version \d+`)

// head tells versions apart, in a file or in what a read shows of it.
func head(text string) string { return strings.Join(headLines.FindAllString(text, 2), ", ") }

// takenBack holds the workspace to what it was before the latest turn. An undo that did not finish may leave any file as it found it.
func (w *world) takenBack(finished bool) (err error) {
	found, now := w.sightings[len(w.sightings)-1].scene, w.look()
	w.sightings = w.sightings[len(w.sightings)-1:]
	names := maps.Clone(now)
	maps.Copy(names, w.beforeTurn)
	for name := range names {
		if now[name] != w.beforeTurn[name] && (finished || now[name] != found[name]) {
			err = errors.Join(err, fmt.Errorf("an undo did not put back %s: it was %q before the turn and %q after, and is %q",
				name, head(w.beforeTurn[name]), head(found[name]), head(now[name])))
		}
	}
	return err
}
