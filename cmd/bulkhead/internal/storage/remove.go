// Package storage deletes what Bulkhead has kept: sessions, and the folders of
// projects. Workers have written many of those, so it follows no link in them.
package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/sandbox/filelock"
)

// errInUse says that a live session has what was to be deleted.
var errInUse = errors.New("another Bulkhead is using it")

// claim takes the lock that a supervisor holds on its ledger, or fails with errInUse.
func claim(file *os.File) error {
	err := filelock.Lock(file, filelock.NoWait)
	if errors.Is(err, filelock.ErrHeld) {
		return errInUse
	}
	return err
}

// RemoveAll deletes a file, link or folder, also one that is read-only as a
// module cache is, and returns the bytes that it held. It stays inside path's parent.
func RemoveAll(path string) (freed int64, err error) {
	parent, err := os.OpenRoot(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer parent.Close()
	freed = unlock(parent, filepath.Base(path))
	if err := parent.RemoveAll(filepath.Base(path)); err != nil {
		return freed - unlock(parent, filepath.Base(path)), fmt.Errorf("cannot remove %s: %w", path, err)
	}
	return freed, nil
}

// unlock opens each folder of a tree to its owner, and adds up the files. What it cannot reach, removing reports.
func unlock(parent *os.Root, name string) (size int64) {
	info, err := parent.Lstat(name)
	if err != nil {
		return 0
	} else if !info.IsDir() {
		return info.Size()
	}
	if info.Mode().Perm()&0o700 != 0o700 {
		_ = parent.Chmod(name, 0o700)
	}
	folder, err := parent.OpenRoot(name)
	if err != nil {
		return 0
	}
	defer folder.Close()
	entries, _ := fs.ReadDir(folder.FS(), ".")
	for _, entry := range entries {
		size += unlock(folder, entry.Name())
	}
	return size
}

// withLedger runs do while no supervisor can open the session.
func withLedger(id string, do func(folder string) error) error {
	state, err := desktop.StateDir()
	if err != nil {
		return err
	}
	folder := filepath.Join(state, "sessions", id)
	file, err := os.OpenFile(filepath.Join(folder, "ledger.jsonl"), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := claim(file); err != nil {
		return err
	}
	return do(folder)
}

// InUse reports whether a supervisor has the session open.
func InUse(id string) bool {
	return errors.Is(withLedger(id, func(string) error { return nil }), errInUse)
}

// Delete removes a session, unless it is in use.
func Delete(s history.Summary) error {
	err := withLedger(s.ID, func(folder string) error {
		_, err := RemoveAll(folder)
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot delete session %s: %w", s.ID, err)
	}
	return nil
}

// Prune removes those of the sessions that were last written longer ago than
// age and are not in use, and returns them. With dryRun it only returns them.
// It spares and counts those that the collector lacks; exported says that one is set.
func Prune(sessions []history.Summary, age time.Duration, exported, dryRun bool) (pruned []history.Summary, unsent int, err error) {
	old := slices.DeleteFunc(slices.Clone(sessions), func(s history.Summary) bool { return time.Since(s.Updated) < age })
	if sessions, err = sent(old, exported); err != nil {
		return nil, 0, err
	}
	for _, s := range sessions {
		if InUse(s.ID) {
			continue
		}
		if !dryRun {
			if failed := Delete(s); failed != nil {
				err = errors.Join(err, failed)
				continue
			}
		}
		pruned = append(pruned, s)
	}
	return pruned, len(old) - len(sessions), err
}
