package ledger

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ID names a session.
type ID string

// NewID makes an id that sorts by time.
func NewID() ID {
	return ID(time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6]))
}

// Store is the folder that holds a folder for each session.
type Store string

// File is the path of a file in a session's folder, or with no name that of the folder.
func (s Store) File(id ID, name string) string { return filepath.Join(string(s), string(id), name) }

func (s Store) path(id ID) string { return s.File(id, "ledger.jsonl") }

// Find turns what a user typed into the id of a session that exists.
func (s Store) Find(typed string) (ID, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	if filepath.IsLocal(name) && filepath.Base(name) == name {
		if _, err := os.Stat(s.path(ID(name))); err == nil {
			return ID(name), nil
		}
	}
	return "", fmt.Errorf("there is no session %.80q in %s", typed, s)
}

// List returns the sessions written after since, the one written last first.
func (s Store) List(since time.Time) ([]ID, error) {
	entries, err := os.ReadDir(string(s))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ids []ID
	written := map[ID]time.Time{}
	for _, entry := range entries {
		id := ID(entry.Name())
		if info, err := os.Stat(s.path(id)); err == nil && info.ModTime().After(since) {
			ids, written[id] = append(ids, id), info.ModTime()
		}
	}
	slices.SortStableFunc(ids, func(a, b ID) int { return written[b].Compare(written[a]) })
	return ids, nil
}

// Read gives visit a session's records without locking it, and returns how many
// were good. A bad one ends it with a *Damage, and an error from visit with that error.
func (s Store) Read(id ID, visit func(Record) error) (int, error) {
	file, err := os.Open(s.path(id))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	at, err := scan(file, visit)
	return at.seq, err
}
