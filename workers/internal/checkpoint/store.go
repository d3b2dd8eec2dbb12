package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk/wire"
)

// format is the version of the data folder, and of all that is in it.
const format = 1

// state is the data folder's state.json.
type state struct {
	Version int `json:"version"`
	// Tree is the workspace as last seen, which spares the next scan its reading.
	Tree blob `json:"tree,omitzero"`
	// Litter counts the bytes of packs written since the last sweep.
	Litter int64 `json:"litter,omitempty"`
	// Retired packs are mostly unused. A scan copies what it needs from them afresh.
	Retired []uint64 `json:"retired,omitempty"`
}

// store is the data folder and the workspace, for the length of one request.
type store struct {
	packs
	state
	data, workspace string
	worktree        bool
	root            *os.Root
	lock            *os.File
	// hidden has paths in lower case, since the file system may ignore case.
	hidden    map[string]bool
	hiddenIDs []wire.FileID
	// steps is the history, oldest first.
	steps   []*step
	visited atomic.Int64
}

func openStore(ctx context.Context, granted wire.Scope, hidden []string) (_ *store, err error) {
	if granted.Data == "" {
		return nil, errors.New("there is no folder for checkpoints")
	}
	s := &store{data: granted.Data, workspace: granted.Workspace, worktree: granted.Origin != "", hidden: map[string]bool{}, hiddenIDs: granted.HiddenIDs}
	s.folder = filepath.Join(s.data, "packs")
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	for _, paths := range [][]string{granted.Hidden, hidden, {granted.Data}} {
		for _, path := range paths {
			if rel, ok := scope.Within(s.workspace, path); ok {
				s.hidden[strings.ToLower(filepath.ToSlash(rel))] = true
			}
		}
	}
	if s.root, err = os.OpenRoot(s.workspace); err != nil {
		return nil, err
	}
	if err := errors.Join(os.MkdirAll(s.folder, 0o700), os.MkdirAll(s.path("steps"), 0o700)); err != nil {
		return nil, err
	}
	if s.lock, err = os.OpenFile(s.path("lock"), os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return nil, err
	}
	for err = tryLock(s.lock); errors.Is(err, errLocked) && ctx.Err() == nil; err = tryLock(s.lock) {
		time.Sleep(5 * time.Millisecond)
	}
	if err != nil {
		return nil, err
	}
	raw, err := os.ReadFile(s.path("state.json"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if json.Unmarshal(raw, &s.state) != nil {
		s.state = state{} // it only saves work
	}
	if s.Version > format {
		return nil, errNewer
	}
	if _, err := os.Lstat(filepath.Join(s.folder, busyMark)); err == nil {
		s.Litter = sweepAt // a request was killed, and left packs that nothing uses
	}
	return s, s.loadSteps()
}

var errNewer = errors.New("this workspace's checkpoints were saved by a later release of Bulkhead\nUse that release.")

func (s *store) path(names ...string) string { return filepath.Join(s.data, filepath.Join(names...)) }

func (s *store) hides(path relPath) bool {
	return len(s.hidden) > 0 && s.hidden[strings.ToLower(string(path))]
}

// commit makes the new packs lasting, and then the step that uses them.
func (s *store) commit(st *step) error {
	written, err := s.flush()
	if err != nil {
		return err
	}
	s.Litter += written
	if err := s.saveState(); err != nil {
		return err
	}
	if st != nil {
		err = s.saveStep(st)
	}
	if err == nil {
		_ = os.Remove(filepath.Join(s.folder, busyMark)) // left there, it costs one sweep
	}
	return err
}

func (s *store) saveState() error {
	s.Version = format
	return replace(s.path("state.json"), func(f *os.File) error { return json.NewEncoder(f).Encode(s.state) })
}

// replace writes a file whole or not at all. The store's lock guards the temporary name.
func replace(path string, fill func(*os.File) error) error {
	temp := filepath.Join(filepath.Dir(path), "next.tmp")
	f, err := os.OpenFile(temp, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(f), f.Close()); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
		return fmt.Errorf("cannot write the checkpoint: %w", err)
	}
	return nil
}

func (s *store) close() {
	s.discard()
	if s.root != nil {
		s.root.Close()
	}
	if s.lock != nil {
		s.lock.Close()
	}
}
