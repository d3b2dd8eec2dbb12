package keeper

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// scratch holds the session's scratch folders. A keeper that has lost its laptop
// may overlap with the next one of that session, so each holds a shared lock, and the last removes the folder.
type scratch struct {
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
	}
	return nil
}

func (s *scratch) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, dir := range s.held {
		// Any other error is from a file system with no such locks.
		if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			_ = os.RemoveAll(path) // it is in the cache, which may be cleared at any time
		}
		_ = dir.Close()
	}
	clear(s.held)
}
