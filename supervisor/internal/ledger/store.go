package ledger

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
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

// Key signs every record. The console makes it, before the first session.
type Key struct {
	Version int `json:"v"`
	// Since is when it was made. A session that is no older must be signed from its first record.
	Since time.Time `json:"since"`
	Seed  [32]byte  `json:"seed"`
}

// KeyFile is where the Key lies.
func (s Store) KeyFile() string { return filepath.Join(string(s), "..", "audit", "key.json") }

// Key reads that file.
func (s Store) Key() (key Key, err error) {
	data, err := os.ReadFile(s.KeyFile())
	if err == nil && (json.Unmarshal(data, &key) != nil || key.Version != Version || key.Seed == [32]byte{}) {
		err = fmt.Errorf("%s is not a signing key of format version %d\nRestore it, or delete it to have a new one made.", s.KeyFile(), Version)
	}
	return key, err
}

// Has reports whether id names a session in this store, and is not a path.
func (s Store) Has(id ID) bool {
	_, err := os.Stat(s.Path(id))
	return err == nil && filepath.IsLocal(string(id)) && filepath.Base(string(id)) == string(id)
}

// Read gives visit a ledger's records without locking it, and returns how many
// were good. A bad one ends it with a *Damage, and an error from visit with that error.
func Read(path string, visit func(Record) error) (int, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	at, err := Scan(file, visit)
	return at.seq, err
}
