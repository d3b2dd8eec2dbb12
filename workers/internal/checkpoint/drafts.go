package checkpoint

import (
	"io/fs"
	"os"
	"slices"

	"bulkhead/workers/internal/folder"
)

// sweepDrafts removes what a killed tool or undo left in the folders of a step's files, before a scan takes it for the user's.
// While another turn runs, one of them may be that turn's work in hand.
func (s *store) sweepDrafts(st *step, changes []change) {
	if slices.ContainsFunc(s.steps, func(other *step) bool { return other != st && other.running() }) {
		return
	}
	folders := map[relPath]bool{}
	for _, e := range st.body.Edits {
		parent, _ := e.Path.split()
		folders[parent] = true
	}
	for _, c := range changes {
		parent, _ := c.Path.split()
		folders[parent] = true
	}
	for parent := range folders {
		_ = inFolder(s.root, parent.names(), false, func(in *os.Root) error { // one that stays does no harm
			entries, err := fs.ReadDir(in.FS(), ".")
			for _, e := range entries {
				if !e.IsDir() && folder.IsDraft(e.Name()) {
					_ = folder.Remove(in, e.Name())
				}
			}
			return err
		})
	}
}

// isNewDraft finds the draft of a tool that names no file beforehand.
func (c change) isNewDraft() bool {
	_, name := c.Path.split()
	return c.Before.Kind == absent && c.After.Kind != dir && folder.IsDraft(name)
}
