package chat

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/workers/catalog/bots"
	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/whole"
)

const fileVersion, maxFile = 1, 8 << 20

// Folder holds who is paired. It lies in Bulkhead's state, which no worker can reach.
type Folder string

// Usual is the user's.
func Usual() (Folder, error) {
	state, err := desktop.StateDir()
	return Folder(filepath.Join(state, "chat")), err
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// state is the file pairings.json.
type state struct {
	Version  int       `json:"version"`
	Pairings []Pairing `json:"pairings"`
	Codes    []code    `json:"codes,omitempty"`
	// Cursors has what each service's worker needs in order to go on.
	Cursors map[bots.Service]string `json:"cursors,omitempty"`
}

func (f Folder) read() (s state, _ error) {
	file := f.path("pairings.json")
	content, err := plain.ReadFile(file, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return state{Version: fileVersion}, nil
	}
	if err == nil {
		s, err = parseState(content)
	}
	if err != nil {
		return state{}, fmt.Errorf("cannot read %s: %w\nNobody is heard until it is mended. Deleting it unpairs everybody.", file, err)
	}
	return s, nil
}

func parseState(content []byte) (s state, err error) {
	text, err := plain.Text(content)
	if err == nil {
		err = json.Unmarshal([]byte(text), &s)
	}
	if s.Version != fileVersion && (err == nil || s.Version != 0) {
		err = fmt.Errorf("it is of version %d, and this Bulkhead reads %d", s.Version, fileVersion)
	}
	return s, err
}

func (s state) encode() []byte {
	content, _ := json.MarshalIndent(s, "", "  ") // it is only text, times and finite numbers
	return append(content, '\n')
}

// change edits the file in one step, and one process at a time. What it wrote is on the disk when it returns.
func (f Folder) change(edit func(*state) error) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	lock := flock.New(f.path("pairings.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	s, err := f.read()
	if err != nil {
		return err
	}
	before := s.encode()
	if err := edit(&s); err != nil || bytes.Equal(before, s.encode()) {
		return err
	}
	if err := whole.WriteFile(f.path("pairings.json"), s.encode(), 0o600); err != nil {
		return err
	}
	if folder, err := os.Open(string(f)); err == nil {
		_ = folder.Sync() // not every system can
		_ = folder.Close()
	}
	return nil
}
