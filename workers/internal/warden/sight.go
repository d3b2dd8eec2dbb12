package warden

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"bulkhead/workers/sdk/wire"
)

// maxValues is the most values that one answer adds to the vault.
const maxValues = 20_000

// told is what the supervisor has been told.
type told struct {
	files *wire.HiddenFiles
	show  []string
	// hidden has each hidden file as it then was, and masked those that the shell could not read.
	hidden, masked map[string]status
	// read has the files whose values are in the vault.
	read map[string]stamp
}

// describe puts in a sight how the hidden files differ from what has been told.
func (w *warden) describe(sight *wire.Sight, show []string) {
	files, hidden, masked := &wire.HiddenFiles{}, map[string]status{}, map[string]status{}
	root := w.tree.root.name
	var bare []string
	for _, f := range w.finder.hidden[:min(len(w.finder.hidden), maxHidden)] {
		files.Paths, hidden[f.Path] = append(files.Paths, f.Path), f.status
		if f.inode != 0 {
			files.IDs = append(files.IDs, wire.FileID{f.device, f.inode})
		}
		// The origin decides, so that a command cannot move a file to a name that is shown.
		shown := shows(show, root, f.Origin) || slices.Contains(show, f.Path) && !w.takenOver(f)
		if shown {
			files.Shown = append(files.Shown, f.Path)
		} else if w.args.Mounts || w.args.Masks {
			masked[f.Path] = f.status
			continue
		}
		if _, known := w.told.hidden[f.Path]; !known && !shown {
			bare = append(bare, w.keeper.show(f.Path))
		}
		if last, ok := w.told.read[f.Path]; !ok || !last.holds(f.Path) {
			w.told.read[f.Path] = stampOf(f.Path)
			sight.Secrets = append(sight.Secrets, secretsIn(readSmall(f.Path), kindOf([]byte(filepath.Base(f.Origin))))...)
		}
	}
	files.Variables = w.variables()
	if len(bare) > 0 {
		sight.Notes = append(sight.Notes, fmt.Sprintf("commands can read %s, which may hold secrets\nThis sandbox cannot hide a file inside the workspace. File tools refuse these, and their values are redacted from what the model sees.", some(bare)))
	}
	sight.Restart = w.remask(hidden, masked)
	if last := w.told.files; last == nil || !slices.Equal(last.Variables, files.Variables) {
		for _, entry := range files.Variables {
			if _, value, _ := strings.Cut(entry, "="); !isOrdinary(value) {
				sight.Secrets = append(sight.Secrets, value)
			}
		}
		if last != nil {
			sight.Restart = "an allowed variable has changed in a hidden file"
		}
	}
	if len(sight.Secrets) > maxValues {
		sight.Secrets, sight.Error = nil, fmt.Sprintf("the hidden files that commands can read have over %d values to redact\nShow fewer, or take some back with \"!PATTERN\" in the hide setting.", maxValues)
		clear(w.told.read)
	}
	// With nothing hidden from the start, workers that are running can stay.
	if sight.Restart != "" || !reflect.DeepEqual(files, w.told.files) && (w.told.files != nil || len(files.Paths)+len(w.args.Scope.HiddenIDs) > 0) {
		sight.Hidden = files
	}
	w.told.files, w.told.show, w.told.hidden, w.told.masked = files, show, hidden, masked
}

// deleted names the hidden files that a call removed, which no turn's summary lists.
func (w *warden) deleted(before []hiddenFile) []string {
	left := map[identity]bool{}
	for _, f := range w.finder.hidden {
		left[f.status.identity()] = true
	}
	var names []string
	for _, f := range before {
		if !left[f.status.identity()] && !lstat(f.Path).found {
			names = append(names, w.keeper.show(f.Path))
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("a command removed %s, which may have held secrets\nHidden files are in no checkpoint, so undo cannot bring one back.", some(names))}
}

// takenOver reports whether a file has been moved to where another was found, whose approval is not its own.
func (w *warden) takenOver(f hiddenFile) bool {
	return slices.ContainsFunc(w.keeper.state.Secrets, func(other secret) bool { return other.Origin == f.Path && other.Origin != f.Origin })
}

// remask says why a running shell's masks no longer fit. A mask sits on one name of a file:
// it outlasts a write and the rename of a folder above it, but not the name's replacement.
func (w *warden) remask(hidden, masked map[string]status) string {
	for path, now := range masked {
		was, ok := w.told.masked[path]
		if ok && was.identity() == now.identity() && (was.changed == now.changed || was.modified != now.modified) {
			continue
		}
		moved := false
		for from, was := range w.told.masked {
			_, still := hidden[from]
			moved = moved || !still && was == now && now.links == 1
		}
		if !moved || !w.args.Mounts {
			return w.keeper.show(path) + " had to be hidden from it"
		}
	}
	for path, was := range w.told.masked {
		if _, still := masked[path]; !still && (!w.args.Mounts || lstat(path).identity() == was.identity()) {
			return w.keeper.show(path) + " is no longer hidden from it"
		}
	}
	return ""
}

// variables finds the allowed ones. The file nearest the top wins, and there .env.local, and then .env.
func (w *warden) variables() (found []string) {
	if len(w.args.Variables) == 0 {
		return nil
	}
	files := slices.DeleteFunc(slices.Clone(w.finder.hidden), func(f hiddenFile) bool { return kindOf([]byte(filepath.Base(f.Origin))) != envFile })
	rank := func(f hiddenFile) int {
		return 3*strings.Count(f.Origin, separator) - slices.Index([]string{".env", ".env.local"}, filepath.Base(f.Origin))
	}
	slices.SortStableFunc(files, func(a, b hiddenFile) int { return cmp.Compare(rank(b), rank(a)) })
	values := map[string]string{}
	for _, f := range files {
		for _, v := range variables(decode(readSmall(f.Path))) {
			values[v.name] = v.value
		}
	}
	for _, name := range w.args.Variables {
		if value, ok := values[name]; ok && !strings.ContainsRune(value, 0) && len(value) <= 64<<10 {
			found = append(found, name+"="+value)
		}
	}
	return found
}
