// Package saved reads stored sessions with their chains checked, by the code that the
// supervisor resumes them with. It needs no supervisor, and the supervisor does not link it.
// It writes nothing but the signing key.
package saved

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"bulkhead/supervisor/internal/ledger"
)

// Store is the folder that holds a folder for each session.
type Store string

// Path is where a session's ledger lies.
func (s Store) Path(id string) string { return ledger.Store(s).Path(ledger.ID(id)) }

// opening is what matters here of a ledger's first record.
type opening struct {
	ID        string   `json:"id"`
	Workspace string   `json:"workspace"`
	RemoteDir string   `json:"remote_dir"`
	Command   []string `json:"command"`
}

// openingIn is empty for a record that is not one.
func openingIn(r ledger.Record) (first opening) {
	if json.Unmarshal(r.Body, &first) != nil {
		return opening{}
	}
	return first
}

// List returns the ids of the sessions written after since, the one written last first.
func (s Store) List(since time.Time) ([]string, error) {
	entries, err := os.ReadDir(string(s))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ids []string
	written := map[string]time.Time{}
	for _, entry := range entries {
		id := entry.Name()
		if info, err := os.Stat(s.Path(id)); err == nil && info.ModTime().After(since) {
			ids, written[id] = append(ids, id), info.ModTime()
		}
	}
	slices.SortStableFunc(ids, func(a, b string) int { return written[b].Compare(written[a]) })
	return ids, nil
}
