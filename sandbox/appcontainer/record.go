package appcontainer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"bulkhead/sandbox/winpath"
	"bulkhead/workers/sdk/whole"
)

const (
	recordVersion = 1
	recordName    = "record.json"
)

// record is all that is to be undone, for every session of one user. Each change is written here before it is made.
type record struct {
	Version  int                 `json:"version"`
	Salt     string              `json:"salt"`
	Sessions map[string]*session `json:"sessions"`
	// Marks are by folded path.
	Marks map[string]*mark `json:"marks"`

	dir string
}

type session struct {
	Profiles []string `json:"profiles,omitempty"`
	Views    []view   `json:"views,omitempty"`
}

// mark is a path whose list has been changed.
type mark struct {
	Path string `json:"path"`
	Cut  *cut   `json:"cut,omitempty"`
	// Busy says that a change may not have reached all that is below.
	Busy bool `json:"busy,omitempty"`
}

func loadRecord(dir string) (*record, error) {
	r := &record{Version: recordVersion, Sessions: map[string]*session{}, Marks: map[string]*mark{}, dir: dir}
	file := filepath.Join(dir, recordName)
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err == nil {
		err = json.Unmarshal(data, r)
	}
	switch {
	case err != nil:
	case r.Version != recordVersion:
		return nil, fmt.Errorf("%s is from another release of Bulkhead\nEnd that release's sessions, and run its `bulkhead sandbox clean`.", file)
	case r.Sessions == nil || r.Marks == nil || slices.Contains(slices.Collect(maps.Values(r.Sessions)), nil) || slices.Contains(slices.Collect(maps.Values(r.Marks)), nil):
		err = errors.New("a part is missing")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w\nIt lists the paths whose access lists were changed. With no session running, check those with icacls, and delete it.", file, err)
	}
	return r, nil
}

func (r *record) save() error {
	data, _ := json.Marshal(r) // it always encodes
	return whole.WriteFile(filepath.Join(r.dir, recordName), append(data, '\n'), 0o600)
}

// disk is the part of Windows that holds access lists.
type disk interface {
	// open fails with fs.ErrNotExist if nothing is there, and otherwise if the path leads through a link.
	open(path string) (node, error)
}

var errUntouched = errors.New("you may not change it")

// node is an open file or folder.
type node interface {
	isDir() bool
	sddl() (string, error)
	// set fails with errUntouched if it may not. It also brings all that is below up to date, as far as the lists that are protected.
	set(list) error
	close()
}

// want is what the sessions need of one path.
type want struct {
	path string
	cut  bool
	keys map[string]rights
}

// wants works out, by folded path, the entries that give each view exactly its rules.
func (r *record) wants() map[string]*want {
	m, all := machine{Owner: r.dir, Salt: r.Salt}, map[string]*want{}
	var views []view
	for _, s := range r.Sessions {
		views = append(views, s.Views...)
	}
	for folded, known := range r.Marks {
		all[folded] = &want{path: known.Path, keys: map[string]rights{}}
	}
	for _, v := range views {
		for _, rule := range v.Rules {
			folded := winpath.Fold(rule.Path)
			if all[folded] == nil {
				all[folded] = &want{path: rule.Path, keys: map[string]rights{}}
			}
			if w := all[folded]; rule.Cut {
				w.cut = true
			} else {
				w.keys[m.sharedKey(rule)] = rule.Rights
			}
		}
	}
	// No shared key passes a cut, so there each view has its own, whichever of them made the cut.
	for _, w := range all {
		if w.cut {
			clear(w.keys)
			for _, v := range views {
				w.keys[v.Key] = v.at(w.path)
			}
		}
	}
	return all
}

// settle makes the disk agree with the sessions, and returns what failed by folded path. Cuts
// are made first and from the inside out, and undone last, so that no key ever flows past one.
func (r *record) settle(d disk) map[string]error {
	all, failed := r.wants(), map[string]error{}
	var cuts, gifts, rejoined []string
	for _, folded := range slices.Sorted(maps.Keys(all)) {
		switch known := r.Marks[folded]; {
		case all[folded].cut:
			cuts = append(cuts, folded)
		case known != nil && known.Cut != nil:
			rejoined = append(rejoined, folded)
		default:
			gifts = append(gifts, folded)
		}
	}
	slices.Reverse(cuts)
	for _, folded := range slices.Concat(cuts, gifts, rejoined) {
		w := all[folded]
		err := r.apply(d, folded, w)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			failed[folded] = fmt.Errorf("cannot change the access list of %q: %w", w.path, err)
		} else if !w.cut && len(w.keys) == 0 {
			delete(r.Marks, folded)
		}
	}
	return failed
}

// apply reads the list itself, since the file may have been replaced, and writes it only if it must.
func (r *record) apply(d disk, folded string, w *want) error {
	n, err := d.open(w.path)
	if err != nil {
		return err
	}
	defer n.close()
	sddl, err := n.sddl()
	if err != nil {
		return err
	}
	has, err := parseList(sddl)
	if err != nil {
		return err
	}
	known, before := mark{Path: w.path}, r.Marks[folded]
	if before != nil {
		known = *before
	}
	next := has.without(machine{Owner: r.dir}.prefix())
	switch {
	case w.cut && (known.Cut == nil || !has.protected):
		known.Cut = new(cut)
		next, *known.Cut = next.cutOff()
	case w.cut:
		next, _ = next.cutOff() // the user may have opened it since
	case known.Cut != nil:
		next = next.rejoin(*known.Cut)
	}
	for _, key := range slices.Sorted(maps.Keys(w.keys)) {
		next.own = append(next.own, entriesFor(key, w.keys[key], n.isDir())...)
	}
	if r.Marks[folded] = &known; known.Busy || !same(has, next) {
		known.Busy = true
		if err := r.save(); err != nil {
			return err
		}
		if err := n.set(next); err != nil {
			if errors.Is(err, errUntouched) && before == nil { // there is nothing to undo
				delete(r.Marks, folded)
			}
			return err
		}
	}
	if known.Busy = false; !w.cut {
		known.Cut = nil
	}
	return nil
}

func same(a, b list) bool {
	return a.protected == b.protected && slices.Equal(slices.Sorted(slices.Values(a.own)), slices.Sorted(slices.Values(b.own)))
}
