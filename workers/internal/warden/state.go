package warden

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"bulkhead/sandbox/filelock"
	"bulkhead/workers/sdk/whole"
)

const (
	stateVersion = 1
	// maxSmall is the most that is read of a secret or a config file.
	maxSmall = 1 << 20
)

// state is what all the sessions of a project share.
type state struct {
	Version int      `json:"version"`
	Secrets []secret `json:"secrets,omitempty"`
	// Repos is by path.
	Repos map[string]repo `json:"repos"`
}

// blame says who may have written the workspace since it was last looked at.
type blame byte

const (
	user blame = '0' + iota
	// job is the user, or a command that was left running.
	job
	call
)

// store is the warden's data folder. Each session holds a lease there, a locked file with
// its present blame, so that other sessions and the one after a crash can tell whose a change is.
type store struct {
	dir   string
	lease *os.File
	blame blame
	// saved is the state as this session last read or wrote it.
	saved []byte
	stamp stamp
}

func (s *store) path() string { return filepath.Join(s.dir, "state.json") }

// open makes the folders and the lease. It is called with the lock held, or the lease could pass for a dead one.
func (s *store) open() (err error) {
	for _, name := range []string{"leases", "copies"} {
		if err := os.MkdirAll(filepath.Join(s.dir, name), 0o700); err != nil {
			return err
		}
	}
	// Under the lock, a draft of the state is one that a kill left.
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			_ = os.Remove(filepath.Join(s.dir, entry.Name()))
		}
	}
	if s.lease, err = os.Create(filepath.Join(s.dir, "leases", rand.Text())); err != nil {
		return err
	}
	return filelock.Lock(s.lease, filelock.NoWait)
}

func (s *store) declare(by blame) (err error) {
	if s.blame != by {
		_, err = s.lease.WriteAt([]byte{byte(by)}, 0)
		s.blame = by
	}
	return err
}

// others returns the worst blame of the other sessions, and the leases of those that have ended.
func (s *store) others() (worst blame, ended []string) {
	worst = user
	entries, _ := os.ReadDir(filepath.Join(s.dir, "leases"))
	for _, entry := range entries {
		path := filepath.Join(s.dir, "leases", entry.Name())
		if path == s.lease.Name() {
			continue
		}
		if file, err := os.Open(path); err == nil {
			var by [1]byte
			_, _ = file.Read(by[:]) // an empty one has run no call
			if worst = max(worst, blame(by[0])); filelock.Lock(file, filelock.NoWait) == nil {
				ended = append(ended, path)
			}
			file.Close()
		}
	}
	return worst, ended
}

// update changes the state under a lock. change is told whose doing other sessions may have been.
func (s *store) update(change func(*state, blame)) error {
	held, err := os.OpenFile(filepath.Join(s.dir, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer held.Close()
	if err = filelock.Lock(held, filelock.Exclusive); err == nil && s.lease == nil {
		err = s.open()
	}
	if err != nil {
		return err
	}
	now, err := s.load()
	if err != nil {
		return fmt.Errorf("cannot read %s: %w\nDelete that file to start afresh. Hidden files that have been renamed are then forgotten.", s.path(), err)
	}
	by, ended := s.others()
	change(now, by)
	data, err := json.Marshal(now)
	if err == nil && !bytes.Equal(data, s.saved) {
		if err = whole.WriteFile(s.path(), data, 0o600); err == nil {
			s.prune(now)
		}
	}
	if err != nil {
		return err
	}
	s.saved, s.stamp = data, stampOf(s.path())
	for _, path := range ended {
		_ = os.Remove(path) // left there, it only makes the next look stricter
	}
	return nil
}

func (s *store) load() (*state, error) {
	now := &state{Version: stateVersion, Repos: map[string]repo{}}
	data, err := os.ReadFile(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		s.saved, _ = json.Marshal(now)
		return now, nil
	}
	if s.saved = data; err == nil {
		err = json.Unmarshal(data, now)
	}
	if err == nil && (now.Version != stateVersion || now.Repos == nil) {
		err = fmt.Errorf("it has format version %d, and this Bulkhead reads version %d", now.Version, stateVersion)
	}
	return now, err
}

// unchanged reports whether no other session has saved. Each save makes a new file.
func (s *store) unchanged() bool { return s.lease != nil && s.stamp.status == lstat(s.path()) }

// prune removes the copies that nothing would be put back from.
func (s *store) prune(now *state) {
	used := map[string]bool{}
	for _, r := range now.Repos {
		for _, it := range r.Items {
			used[it.Sum] = true
		}
	}
	entries, _ := os.ReadDir(filepath.Join(s.dir, "copies"))
	for _, entry := range entries {
		if !used[entry.Name()] {
			_ = os.Remove(s.copyOf(entry.Name()))
		}
	}
}

func (s *store) copyOf(sum string) string { return filepath.Join(s.dir, "copies", sum) }

// openFile opens a regular file, and never waits for a FIFO.
func openFile(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, errors.New("not a regular file")
	}
	return file, nil
}

// readSmall returns the start of a file, or nil if it cannot be read.
func readSmall(path string) []byte {
	file, err := openFile(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxSmall))
	return content
}
