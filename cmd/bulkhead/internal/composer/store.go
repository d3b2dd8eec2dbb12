package composer

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/workers/sdk/plain"
)

const (
	historyVersion = 1
	maxEntries     = 1000
	// A longer entry is remembered only until Bulkhead exits.
	maxEntry = 64 << 10
	// A file that passes this is cut to its latest entries, in at most half of it.
	maxHistoryFile = 1 << 20
)

// entry is one line of a history file.
type entry struct {
	Version int    `json:"v"`
	Text    string `json:"text"`
	// Command says that the user typed its leading /, ! or !!.
	Command bool `json:"command,omitempty"`
}

// dated is an entry as it is stored. One with no time counts as old as its file's last change.
type dated struct {
	entry
	Time time.Time `json:"time"`
}

// marker is how many of its first bytes count as typed.
func (e entry) marker() int {
	switch {
	case !e.Command || !strings.HasPrefix(e.Text, "!") && !strings.HasPrefix(e.Text, "/"):
		return 0
	case strings.HasPrefix(e.Text, "!!"):
		return 2
	}
	return 1
}

func historyPath(workspace string) (string, error) {
	state, err := desktop.StateDir()
	sum := sha256.Sum256([]byte(workspace))
	return filepath.Join(state, "prompts", hex.EncodeToString(sum[:16])+".jsonl"), err
}

func loadHistory(workspace string) ([]entry, error) {
	path, err := historyPath(workspace)
	var data []byte
	if err == nil {
		data, err = plain.ReadFile(path, 16*maxHistoryFile)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the history of prompts: %w", err)
	}
	return parseHistory(data), nil
}

// parseHistory skips lines that are torn, or of a later version.
func parseHistory(data []byte) (entries []entry) {
	text, _ := plain.Text(data) // a torn line is skipped
	for line := range strings.Lines(text) {
		var e entry
		if json.Unmarshal([]byte(line), &e) == nil && e.Version == historyVersion && e.Text != "" {
			entries = append(entries, e)
		}
	}
	return entries[max(0, len(entries)-maxEntries):]
}

func saveHistory(workspace string, e entry) error {
	line, err := json.Marshal(dated{e, time.Now().UTC().Truncate(time.Second)})
	if err != nil || len(line) > maxEntry {
		return err
	}
	path, err := historyPath(workspace)
	if err == nil {
		err = appendLine(path, line)
	}
	if err != nil {
		return fmt.Errorf("cannot save the history of prompts: %w", err)
	}
	return nil
}

func appendLine(path string, line []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock, err := lockHistory(path)
	if err != nil {
		return err
	}
	defer lock.Close()
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	last := []byte{'\n'}
	if _, _ = file.ReadAt(last, info.Size()-1); last[0] != '\n' { // an empty file has no last byte
		line = slices.Concat([]byte{'\n'}, line)
	}
	if _, err := file.Write(append(line, '\n')); err != nil || info.Size() < maxHistoryFile {
		return err
	}
	return errors.Join(file.Close(), shorten(path))
}

func lockHistory(path string) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	return lock, nil
}

func shorten(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, data, _ = bytes.Cut(data[max(0, len(data)-maxHistoryFile/2):], []byte{'\n'})
	return replace(path, data)
}

// replace is called with the lock held, so the spare file's name needs no care.
func replace(path string, data []byte) error {
	if err := os.WriteFile(path+".spare", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".spare", path)
}

// ExpireHistory takes what was typed longer ago than age out of every workspace's history.
func ExpireHistory(age time.Duration) error {
	path, err := historyPath("")
	if err != nil {
		return err
	}
	files, _ := os.ReadDir(filepath.Dir(path)) // there may be none yet
	for _, file := range files {
		if info, _ := file.Info(); info != nil && filepath.Ext(file.Name()) == filepath.Ext(path) {
			err = errors.Join(err, expire(filepath.Join(filepath.Dir(path), file.Name()), info.ModTime(), age))
		}
	}
	return err
}

func expire(path string, changed time.Time, age time.Duration) error {
	lock, err := lockHistory(path)
	if err != nil {
		return err
	}
	defer lock.Close()
	data, err := plain.ReadFile(path, 16*maxHistoryFile)
	text, _ := plain.Text(data) // a torn line is as old as its file
	var kept []byte
	for line := range strings.Lines(text) {
		e := dated{Time: changed}
		if _ = json.Unmarshal([]byte(line), &e); time.Since(e.Time) < age {
			kept = append(kept, line...)
		}
	}
	if err != nil || len(kept) == len(text) {
		return err
	}
	return replace(path, kept)
}
