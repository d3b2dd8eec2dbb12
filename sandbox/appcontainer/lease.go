package appcontainer

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"bulkhead/sandbox/winpath"
)

// mostViews is how many a session keeps before it drops those that no worker has. An access list holds 64 KiB.
const mostViews = 48

// system is the part of Windows that a session changes.
type system interface {
	disk
	// deleteProfile succeeds if there is none.
	deleteProfile(name string) error
}

// lease is one session's share of the record. The session counts as alive for as long as its file is locked.
type lease struct {
	system        system
	dir, id, salt string
	alive         *flock.Flock

	mu sync.Mutex
	// running has the key of each profile that has a worker.
	running map[string]string
}

func lockOf(dir, id string) *flock.Flock { return flock.New(filepath.Join(dir, id+".lock")) }

// withRecord lets one process at a time change the record in dir.
func withRecord(ctx context.Context, dir string, change func(*record) error) error {
	lock := lockOf(dir, "record")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return fmt.Errorf("cannot take a turn at changing access lists: %w", err)
	}
	defer lock.Close()
	r, err := loadRecord(dir)
	if err != nil {
		return err
	}
	return errors.Join(change(r), r.save())
}

// newLease first removes what dead sessions have left.
func newLease(ctx context.Context, s system, dir string) (*lease, error) {
	l := &lease{system: s, dir: dir, id: strings.ToLower(rand.Text()[:12]), running: map[string]string{}}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	l.alive = lockOf(dir, l.id)
	err := withRecord(ctx, dir, func(r *record) error {
		if r.sweep(s); len(r.Sessions) == 0 { // what could not be removed stays in the record
			r.Salt = rand.Text()
		}
		l.salt, r.Sessions[l.id] = r.Salt, &session{}
		return l.alive.Lock()
	})
	if err != nil {
		return nil, errors.Join(err, l.alive.Close())
	}
	return l, nil
}

// change gives access to the session's own part of the record.
func (l *lease) change(ctx context.Context, do func(*record, *session) error) error {
	return withRecord(ctx, l.dir, func(r *record) error {
		if r.Sessions[l.id] == nil {
			return fmt.Errorf("%s was deleted or replaced during the session\nStart a new session.", filepath.Join(l.dir, recordName))
		}
		return do(r, r.Sessions[l.id])
	})
}

// reserve records a profile that has no worker, until release. Processes of one
// profile reach each other, so a second worker under the same grant gets a second one.
func (l *lease) reserve(ctx context.Context, p plan) (name string, release func(), err error) {
	l.mu.Lock()
	for slot := 1; name == "" || l.running[name] != ""; slot++ {
		name = fmt.Sprint(p.Profile, ".", slot)
	}
	l.running[name] = p.View.Key
	l.mu.Unlock()
	release = func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.running, name)
	}
	err = l.change(ctx, func(_ *record, s *session) error {
		if !slices.Contains(s.Profiles, name) {
			s.Profiles = append(s.Profiles, name)
		}
		return nil
	})
	if err != nil {
		release()
	}
	return name, release, err
}

// hold puts a view's entries in place, for the rest of the session.
func (l *lease) hold(ctx context.Context, v view) error {
	return l.change(ctx, func(r *record, s *session) error {
		l.mu.Lock()
		used := slices.Collect(maps.Values(l.running))
		l.mu.Unlock()
		crowded := len(s.Views) >= mostViews
		s.Views = append(slices.DeleteFunc(s.Views, func(old view) bool { return old.Key == v.Key || crowded && !slices.Contains(used, old.Key) }), v)
		failed := r.settle(l.system)
		for _, rule := range v.Rules {
			if err := failed[winpath.Fold(rule.Path)]; err != nil && !rule.Optional {
				return err
			}
		}
		return nil
	})
}

// swept is what a sweep did.
type swept struct {
	Sessions, Profiles, Paths, Alive int
	Failed                           []error
}

// sweep removes all that only dead sessions need.
func (r *record) sweep(s system) (did swept) {
	for id, dead := range r.Sessions {
		lock := lockOf(r.dir, id)
		if free, _ := lock.TryLock(); !free {
			did.Alive++
			continue
		}
		dead.Views = nil
		dead.Profiles = slices.DeleteFunc(dead.Profiles, func(name string) bool {
			err := s.deleteProfile(name)
			if err != nil {
				did.Failed = append(did.Failed, fmt.Errorf("cannot delete the profile %s: %w", name, err))
			} else {
				did.Profiles++
			}
			return err == nil
		})
		if lock.Close(); len(dead.Profiles) == 0 {
			did.Sessions++
			delete(r.Sessions, id)
			_ = os.Remove(lock.Path()) // it is empty
		}
	}
	before := len(r.Marks)
	failed, wanted := r.settle(s), r.wants()
	for _, folded := range slices.Sorted(maps.Keys(failed)) {
		if w := wanted[folded]; !w.cut && len(w.keys) == 0 {
			did.Failed = append(did.Failed, failed[folded])
		}
	}
	did.Paths = max(0, before-len(r.Marks))
	return did
}

// sweepAfter waits for the end of a session, if one is named, and sweeps.
func sweepAfter(ctx context.Context, s system, dir, id string) (did swept, err error) {
	if _, err := os.Stat(filepath.Join(dir, recordName)); os.IsNotExist(err) {
		return did, nil
	}
	if id != "" {
		lock := lockOf(dir, id)
		if err := errors.Join(lock.Lock(), lock.Close()); err != nil {
			return did, err
		}
		defer os.Remove(lock.Path())
	}
	err = withRecord(ctx, dir, func(r *record) error {
		did = r.sweep(s)
		return errors.Join(did.Failed...)
	})
	return did, err
}
