package history

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/saved"
	"bulkhead/workers/sdk/plain"
)

const (
	ledgerFile = "ledger.jsonl"
	nameFile   = "name"
	// promptRunes is how much of the first prompt a Summary holds.
	promptRunes = 200
)

// Summary describes one ledger.
type Summary struct {
	ID        string `json:"id"`
	Name      string `json:"name,omitempty"`
	Workspace string `json:"workspace"`
	// RemoteDir is as in api.SessionInfo.
	RemoteDir string    `json:"remote_dir,omitempty"`
	Model     string    `json:"model,omitempty"`
	Started   time.Time `json:"started"`
	Updated   time.Time `json:"updated"`
	// Prompt is the start of the first prompt.
	Prompt string `json:"prompt,omitempty"`
	// Parent is the session that this one was forked from.
	Parent string `json:"parent,omitempty"`
	// Conversation is false for a ledger with no prompt, such as that of `exec` or `undo`.
	Conversation bool `json:"conversation"`
	// Command is what the user ran, if that opened the ledger.
	Command []string `json:"command,omitempty"`
	Bytes   int64    `json:"bytes"`
	// Problem says why the ledger's start cannot be read.
	Problem string `json:"problem,omitempty"`
	// Server names another server, whose session this is by the word of a shared store.
	Server string `json:"server,omitempty"`

	// empty says that the ledger holds nothing but openings.
	empty bool
}

// Served reports whether the ledger is that of another agent's calls.
func (s Summary) Served() bool { return slices.Equal(s.Command, []string{"mcp", "serve"}) }

func storeDir() (string, error) {
	state, err := desktop.StateDir()
	return filepath.Join(state, "sessions"), err
}

// Store is the user's sessions, for reading with their chains checked.
func Store() (saved.Store, error) {
	dir, err := storeDir()
	return saved.Store(dir), err
}

// List returns a workspace's conversations, or with "" those of all, the one written last first.
func List(workspace string) ([]Summary, error) {
	all, err := Ledgers(workspace)
	return slices.DeleteFunc(all, func(s Summary) bool { return !s.Conversation }), err
}

// Ledgers is List with the ledgers that hold no conversation, or cannot be read.
func Ledgers(workspace string) ([]Summary, error) {
	all, err := everything()
	return slices.DeleteFunc(all, func(s Summary) bool {
		return s.empty || workspace != "" && s.Workspace != "" && s.Workspace != workspace
	}), err
}

// Empty returns the sessions that were opened and never used, as a crash leaves them.
func Empty() ([]Summary, error) {
	all, err := everything()
	return slices.DeleteFunc(all, func(s Summary) bool { return !s.empty }), err
}

func everything() ([]Summary, error) {
	store, ids, err := stored()
	all := []Summary{}
	for _, id := range ids {
		all = append(all, summarise(store, id))
	}
	return Newest(all), err
}

// stored returns the store's folder and the ids in it.
func stored() (store string, ids []string, err error) {
	if store, err = storeDir(); err != nil {
		return "", nil, err
	}
	entries, err := os.ReadDir(store)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", nil, fmt.Errorf("cannot list the sessions: %w", err)
	}
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(store, entry.Name(), ledgerFile)); entry.IsDir() && !errors.Is(err, fs.ErrNotExist) {
			ids = append(ids, entry.Name())
		}
	}
	return store, ids, nil
}

// Find returns the session that has this id, or else this name or start of an id.
func Find(typed string) (Summary, error) {
	store, ids, err := stored()
	if err != nil {
		return Summary{}, err
	}
	id, err := match(typed, ids, func(id string) string { return nameOf(store, id) })
	if err != nil {
		return Summary{}, err
	}
	return summarise(store, id), nil
}

// Summarise describes the session with exactly this id, which must be safe in a path. If it has no ledger, Problem says so.
func Summarise(id string) Summary {
	store, err := storeDir()
	if err != nil {
		return Summary{ID: id, Problem: err.Error()}
	}
	return summarise(store, id)
}

func nameOf(store, id string) string {
	name, _ := plain.ReadText(filepath.Join(store, id, nameFile), 4<<10) // most have none
	return strings.TrimSpace(name)
}

// summarise reads a ledger as far as its first prompt.
func summarise(store, id string) Summary {
	s := Summary{ID: id, Name: nameOf(store, id), empty: true}
	file, err := plain.Open(filepath.Join(store, id, ledgerFile))
	if err == nil {
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			s.Updated, s.Bytes = info.ModTime().UTC(), info.Size()
		}
		err = eachLine(file, s.read)
	}
	if err != nil {
		s.Problem = err.Error()
	}
	s.Started, s.empty = cmp.Or(s.Started, s.Updated), s.empty && s.Problem == ""
	return s
}

func (s *Summary) read(line []byte, offset int64) (more bool) {
	r := decode[record](line)
	switch {
	case r.readable() != nil:
		s.Problem = r.readable().Error()
	case offset == 0 && r.Kind != "open":
		s.Problem = "its first record is damaged"
	case offset == 0:
		opened := decode[struct {
			api.SessionInfo
			Command []string `json:"command"`
			Parent  string   `json:"parent"`
		}](r.Body)
		s.Started, s.Workspace, s.Model, s.Command, s.Parent = r.Time, opened.Workspace, opened.Model, opened.Command, opened.Parent
		s.RemoteDir, s.empty = opened.RemoteDir, s.Command == nil
		return s.empty
	case r.Kind == "prompt":
		s.Prompt, s.Conversation, s.empty = fmt.Sprintf("%.*s", promptRunes, decode[prompt](r.Body).Text), true, false
	default:
		// Before any prompt, a command such as /context leaves an order and what answers it.
		s.empty = s.empty && slices.Contains([]string{"open", "rename", "configure", "mode", "order", "news", "message", "done", ""}, r.Kind)
		return true
	}
	return false
}

// open finds a session and opens its ledger for reading.
func open(typed string) (Summary, *os.File, error) {
	s, err := Find(typed)
	if err != nil {
		return s, nil, err
	}
	if s.Problem != "" {
		return s, nil, fmt.Errorf("cannot read session %s: %s", s.ID, s.Problem)
	}
	store, err := storeDir()
	if err != nil {
		return s, nil, err
	}
	file, err := os.Open(filepath.Join(store, s.ID, ledgerFile))
	return s, file, err
}
