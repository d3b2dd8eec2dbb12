package ledger

import (
	"crypto/rand"
	"os"
	"path/filepath"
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

// Path is where a session's ledger lies.
func (s Store) Path(id ID) string { return s.File(id, "ledger.jsonl") }

// Has reports whether id names a session in this store, and is not a path.
func (s Store) Has(id ID) bool {
	_, err := os.Stat(s.Path(id))
	return err == nil && filepath.IsLocal(string(id)) && filepath.Base(string(id)) == string(id)
}

// Read gives visit a session's records without locking it, and returns how many
// were good. A bad one ends it with a *Damage, and an error from visit with that error.
func (s Store) Read(id ID, visit func(Record) error) (int, error) {
	file, err := os.Open(s.Path(id))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	at, err := scan(file, visit)
	return at.seq, err
}
