package keeper

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// scratch holds the session's scratch folders. A keeper that has lost its laptop
// may overlap with the next one of that session, so each holds a shared lock, and the last removes the folder.
type scratch struct {
	// list is the file that names them, for whoever finds that this keeper was killed.
	list string

	mu   sync.Mutex
	held map[string]*os.File
}

func (s *scratch) hold(path string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for tries := 0; s.held[path] == nil; tries++ {
		err := os.MkdirAll(path, 0o700)
		var dir *os.File
		if err == nil {
			dir, err = os.Open(path)
		}
		if err != nil {
			return fmt.Errorf("cannot use the scratch folder: %w", err)
		}
		busy := errors.Is(unix.Flock(int(dir.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
		// An earlier keeper may be removing it just now. A command could hold the lock for ever.
		if _, err := os.Stat(path); (busy || err != nil) && tries < 100 {
			_ = dir.Close()
			time.Sleep(20 * time.Millisecond)
			continue
		}
		if s.held == nil {
			s.held = map[string]*os.File{}
		}
		s.held[path] = dir
		_ = os.WriteFile(s.list, []byte(strings.Join(slices.Collect(maps.Keys(s.held)), "\x00")+"\x00"), 0o600) // a full disk must not stop the session
	}
	return nil
}

func (s *scratch) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, dir := range s.held {
		removeIfLast(path, dir)
	}
	clear(s.held)
	_ = os.Remove(s.list) // there is none before the first folder
}

func removeIfLast(path string, dir *os.File) {
	defer dir.Close()
	// Any other error is from a file system with no such locks.
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
		_ = os.RemoveAll(path) // it is in the cache, which may be cleared at any time
	}
}

func scratchList(socket string) string { return strings.TrimSuffix(socket, socketSuffix) + ".scratch" }

// bury removes what a keeper that was killed has left: its socket and its scratch folders.
func bury(socket string) {
	list, _ := os.ReadFile(scratchList(socket)) // it may have had none
	// What follows the last NUL was cut short, and could name a folder further up.
	paths := strings.Split(string(list), "\x00")
	for _, path := range paths[:len(paths)-1] {
		if dir, err := os.Open(path); err == nil {
			removeIfLast(path, dir)
		}
	}
	_ = os.Remove(scratchList(socket))
	_ = os.Remove(socket)
}
