package checkpoint

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"bulkhead/workers/catalog/relayed"
)

// The kinds of step.
const (
	turnStep = "turn"
	undoStep = "undo"
	redoStep = "redo"
)

// step is a turn, an undo or a redo. Its file has two lines: these fields, and its body.
type step struct {
	Version int       `json:"version"`
	ID      int       `json:"id"`
	Kind    string    `json:"kind"`
	Time    time.Time `json:"time"`
	Turn    string    `json:"turn,omitempty"`
	Session string    `json:"session,omitempty"`
	Title   string    `json:"title"`
	Files   int       `json:"files"`
	Bytes   int64     `json:"bytes"`
	// Open says that it has not been seen through.
	Open bool `json:"open,omitempty"`

	// Tree is the workspace before a turn's first command. Commands says that the turn ran one.
	Tree     blob `json:"tree,omitzero"`
	Commands bool `json:"commands,omitempty"`
	// Head is the commit at which the turn began.
	Head string `json:"head,omitempty"`
	// Killed says that the turn's end was not seen, and Shared that another ran beside it.
	Killed bool `json:"killed,omitempty"`
	Shared bool `json:"shared,omitempty"`

	// Of is the step that an undo or a redo takes back, in part or Whole.
	Of    int  `json:"of,omitempty"`
	Whole bool `json:"whole,omitempty"`
	// Edit is the number, from 1, of the one edit that it takes back. Hunks are those that it takes back.
	Edit  int               `json:"edit,omitempty"`
	Hunks map[relPath][]int `json:"hunks,omitempty"`

	body *body
}

type body struct {
	Changes []change `json:"changes,omitempty"`
	Edits   []edit   `json:"edits,omitempty"`
}

// edit is a path that a file tool was about to write: the file, or a folder to be made for it.
type edit struct {
	Path   relPath `json:"path"`
	Before entry   `json:"before,omitzero"`
	After  digest  `json:"after,omitzero"`
	// Early says that it came before the turn's Tree.
	Early bool `json:"early,omitempty"`
}

func (s *store) stepPath(st *step, suffix string) string {
	return s.path("steps", strconv.Itoa(st.ID)+suffix)
}

func (s *store) loadSteps() error {
	names, err := os.ReadDir(s.path("steps"))
	for _, name := range names {
		if !strings.HasSuffix(name.Name(), ".jsonl") {
			continue
		}
		path := s.path("steps", name.Name())
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		st := &step{}
		err = json.NewDecoder(f).Decode(st)
		if f.Close(); st.Version > format {
			return errNewer
		} else if err != nil {
			return fmt.Errorf("a checkpoint is damaged: %w\nDelete %s to go on without it.", err, path)
		}
		s.steps = append(s.steps, st)
	}
	slices.SortFunc(s.steps, func(a, b *step) int { return a.ID - b.ID })
	return err
}

// load reads a step's body, once.
func (s *store) load(st *step) (*body, error) {
	if st.body != nil {
		return st.body, nil
	}
	f, err := os.Open(s.stepPath(st, ".jsonl"))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	lines, b := json.NewDecoder(f), &body{}
	if err := errors.Join(lines.Decode(&step{}), lines.Decode(b)); err != nil {
		return nil, fmt.Errorf("a checkpoint is damaged: %w\nDelete %s to go on without it.", err, f.Name())
	}
	st.body = b
	return b, nil
}

func (s *store) newStep(kind, title string) *step {
	st := &step{Version: format, ID: 1, Kind: kind, Time: time.Now().UTC(), Title: title, Open: true, body: &body{}}
	if len(s.steps) > 0 {
		st.ID += s.steps[len(s.steps)-1].ID
	}
	s.steps = append(s.steps, st)
	return st
}

func (s *store) saveStep(st *step) error {
	b, err := s.load(st)
	if err != nil {
		return err
	}
	st.Files, st.Bytes = len(b.Changes), 0
	for _, c := range b.Changes {
		st.Bytes += c.Before.Blob.Size + c.After.Blob.Size
	}
	return replace(s.stepPath(st, ".jsonl"), func(f *os.File) error {
		out := bufio.NewWriter(f)
		lines := json.NewEncoder(out)
		return errors.Join(lines.Encode(st), lines.Encode(b), out.Flush(), f.Sync())
	})
}

// drop forgets a step.
func (s *store) drop(st *step) {
	_ = os.Remove(s.stepPath(st, ".jsonl")) // it may never have been written
	_ = os.Remove(s.stepPath(st, ".live"))
	s.steps = slices.DeleteFunc(slices.Clone(s.steps), func(o *step) bool { return o == st })
}

// latest returns the newest step that is wanted, or nil.
func (s *store) latest(wanted func(*step) bool) *step {
	for _, st := range slices.Backward(s.steps) {
		if wanted(st) {
			return st
		}
	}
	return nil
}

func (s *store) undone(st *step) bool {
	return s.latest(func(o *step) bool { return o.Of == st.ID && o.Whole && !o.Open }) != nil
}

func (st *step) running() bool { return st.Kind == turnStep && st.Open }

func (s *store) describe(st *step) relayed.Checkpoint {
	c := relayed.Checkpoint{ID: st.ID, Kind: st.Kind, Time: st.Time.Unix(), Session: st.Session, Title: st.Title, Files: st.Files}
	switch {
	case s.undone(st):
		c.State = "undone"
	case st.running():
		c.State = "running"
	case st.Killed:
		c.State = "killed"
	}
	return c
}
