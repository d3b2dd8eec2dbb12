// Package saved reads stored sessions with their chains checked, by the code that the
// supervisor resumes them with. It needs no supervisor, and the supervisor does not link it.
// It only reads.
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
		if info, err := os.Stat(ledger.Store(s).Path(ledger.ID(id))); err == nil && info.ModTime().After(since) {
			ids, written[id] = append(ids, id), info.ModTime()
		}
	}
	slices.SortStableFunc(ids, func(a, b string) int { return written[b].Compare(written[a]) })
	return ids, nil
}

// Verification is the outcome of checking one session's ledger.
type Verification struct {
	Session string
	// Records counts the good records before any bad one.
	Records int
	// Problem names the first bad record. It is empty if the ledger is whole.
	Problem string
}

// Verify checks the ledger of a session that List names.
func (s Store) Verify(id string) Verification {
	records, err := ledger.Store(s).Read(ledger.ID(id), func(r ledger.Record) error {
		if r.Seq == 1 && openingIn(r).ID != id {
			return &ledger.Damage{Record: 1, Reason: "it does not open this session"}
		}
		return nil
	})
	if err == nil && records == 0 {
		err = &ledger.Damage{Record: 1, Reason: "the ledger is empty"}
	}
	outcome := Verification{Session: id, Records: records}
	if err != nil {
		outcome.Problem = err.Error()
	}
	return outcome
}
