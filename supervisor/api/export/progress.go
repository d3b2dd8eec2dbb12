package export

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bulkhead/supervisor/api/saved"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/catalog/trail"
	"bulkhead/workers/sdk/whole"
)

// version is the format of both files below.
const version = 1

// progress lies beside a ledger, and says how much of it the collector has. One that cannot be read means none.
type progress struct {
	Version int    `json:"v"`
	Record  int    `json:"record"`
	Head    string `json:"head"`
	// Bytes is the ledger's size when it had no more to send.
	Bytes int64 `json:"bytes"`
}

func progressFile(store saved.Store, id string) string {
	return filepath.Join(string(store), id, "exported.json")
}

func progressOf(store saved.Store, id string) (p progress) {
	content, _ := os.ReadFile(progressFile(store, id)) // a new session has none
	if json.Unmarshal(content, &p) != nil || p.Version != version {
		return progress{}
	}
	return p
}

func (p progress) save(store saved.Store, id string) error {
	p.Version = version
	content, _ := json.Marshal(p) // it is only text and numbers
	if err := whole.WriteFile(progressFile(store, id), content, 0o600); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil // the session was deleted meanwhile
}

// beginning remembers when the export was first on. Ledgers that were last written before then are not sent unasked.
type beginning struct {
	Version int       `json:"v"`
	Since   time.Time `json:"since"`
}

func beginningFile(store saved.Store) string {
	return filepath.Join(string(store), "..", "audit", "export.json")
}

// recorded is when the export was first on, or zero if that is not on record.
func recorded(store saved.Store) time.Time {
	var b beginning
	content, _ := os.ReadFile(beginningFile(store)) // there is none until the export is on
	if json.Unmarshal(content, &b) != nil || b.Version != version {
		return time.Time{}
	}
	return b.Since
}

// Began returns when the export was first on. If that is not on record it is worked out, and saved.
func Began(store saved.Store) (time.Time, error) {
	if since := recorded(store); !since.IsZero() {
		return since, nil
	}
	b := beginning{version, time.Now().UTC()}
	ids, _ := store.List(time.Time{}) // Backlog reports a failure
	for _, id := range ids {          // exec and undo write ledgers, and send none
		if info, err := os.Stat(store.Path(id)); err == nil && !info.ModTime().After(b.Since) && Owed(store, id) {
			b.Since = info.ModTime().Add(-time.Nanosecond).UTC()
		}
	}
	content, _ := json.Marshal(b) // it is only text and numbers
	return b.Since, errors.Join(os.MkdirAll(filepath.Dir(beginningFile(store)), 0o700), whole.WriteFile(beginningFile(store), content, 0o600))
}

// Backlog lists the sessions that may have events to send, the oldest first.
func Backlog(store saved.Store) ([]string, error) {
	since, err := Began(store)
	if err != nil {
		return nil, err
	}
	ids, err := store.List(since)
	slices.Reverse(ids)
	return slices.DeleteFunc(ids, func(id string) bool {
		info, err := os.Stat(store.Path(id))
		return err != nil || info.Size() == progressOf(store, id).Bytes
	}), err
}

// Owed reports whether a session was begun or resumed with the export on, and has records that the collector lacks.
func Owed(store saved.Store, id string) (owed bool) {
	info, err := os.Stat(store.Path(id))
	if err != nil || info.Size() == progressOf(store, id).Bytes {
		return false
	}
	// Only a ledger that was written after the export was first on is worth reading past its first record.
	since := recorded(store)
	earlier := since.IsZero() || info.ModTime().Before(since)
	_, _ = ledger.Read(store.Path(id), func(r ledger.Record) error { // one that cannot be read names no collector
		var opened struct{ Audit trail.Settings }
		if owed = r.Kind == "open" && json.Unmarshal(r.Body, &opened) == nil && opened.Audit.URL != ""; owed || earlier {
			return io.EOF
		}
		return nil
	})
	return owed
}

// Forget has a session sent again from its first record.
func Forget(store saved.Store, id string) error { return progress{}.save(store, id) }
