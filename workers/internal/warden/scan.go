package warden

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

// scan is one parallel pass over some folders.
type scan struct {
	*tree
	slots   chan struct{}
	running sync.WaitGroup
}

func (s *scan) folder(path string, f *folder) {
	if slices.Contains(s.skip, path) {
		return
	}
	inside, err := s.read(path, f)
	if errors.Is(err, fs.ErrPermission) && s.mustOpen(path) && os.Chmod(path, lstat(path).mode.Perm()|0o500) == nil {
		if inside, err = s.read(path, f); err == nil {
			s.mu.Lock()
			s.opened = append(s.opened, path)
			s.mu.Unlock()
		}
	}
	if errors.Is(err, fs.ErrPermission) {
		s.mark(path, f)
		return
	}
	s.mark(path, nil)
	if errors.Is(err, syscall.ENAMETOOLONG) {
		s.mu.Lock()
		s.tooDeep = path
		s.mu.Unlock()
	}
	for _, child := range inside {
		path := path + separator + child.name
		if s.isPolled(path) {
			continue
		}
		select {
		case s.slots <- struct{}{}:
			s.running.Go(func() { s.folder(path, child); <-s.slots })
		default:
			s.folder(path, child)
		}
	}
}

// read lists one folder. The watch or the stamp comes first, so that no change falls between.
func (s *scan) read(path string, f *folder) (inside []*folder, err error) {
	if s.notifier == nil {
		now := stampOf(path)
		if now.racy {
			now.changed = 0
		}
		s.mu.Lock()
		s.polled[path] = polled{now.inode, now.changed}
		s.mu.Unlock()
	} else if err := s.notifier.add(path, f); errors.Is(err, errNoWatches) {
		s.mu.Lock()
		s.exhausted = true
		s.mu.Unlock()
		return nil, err
	} else if err != nil {
		return nil, err
	}
	here := &folder{name: filepath.Base(path)}
	err = list(path, func(name []byte, isDir bool, inode uint64) {
		s.consider(path, name, isDir, inode)
		if isDir && !skips(here, name) {
			inside = append(inside, &folder{f, string(name)})
		}
	})
	return inside, err
}

// mustOpen leaves a folder that the user has sealed, for as long as no command touches it.
func (s *scan) mustOpen(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := lstat(path)
	if now.mode&0o100 == 0 && s.by == user {
		s.sealed[path] = now
	}
	return s.mayOpen && s.sealed[path] != now
}

func (s *scan) isPolled(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ok := s.polled[path]
	return ok
}

// mark records a folder as closed, or with nil as not.
func (s *scan) mark(path string, closed *folder) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.closed, path); closed != nil {
		s.closed[path] = closed
	}
}
