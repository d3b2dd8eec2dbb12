package cron

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/plain"
)

const (
	// keptRuns is how many of a job's runs are kept, and shown.
	keptRuns = 10
	// catchUp is how late a missed run may still begin.
	catchUp = 24 * time.Hour
)

// Run is one run of a job. One from another server is the store's word: show it as text.
type Run = relayed.Run

// record is what this machine has done about a job. Whatever the store says, it runs no time twice.
type record struct {
	Version int `json:"v"`
	// Settled is the moment up to which the job's times have been dealt with.
	Settled time.Time `json:"settled"`
	// Runs has the latest first.
	Runs []Run `json:"runs"`
}

func (f Folder) recordFile(j Job) string { return filepath.Join(string(f), "runs", j.key()+".json") }

// lock is held by whoever runs the job or writes its record.
func (f Folder) lock(j Job) *flock.Flock {
	return flock.New(filepath.Join(string(f), "runs", j.key()+".lock"))
}

func (f Folder) record(j Job) (r record, _ error) {
	content, err := plain.ReadFile(f.recordFile(j), maxFile)
	if err == nil {
		err = decode(content, &r)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return record{}, fmt.Errorf("cannot use %s: %w\nThe job does not run until you delete that file.", f.recordFile(j), err)
	}
	if !j.Added.After(time.Now().Add(relayed.ClockFault)) || r.Settled.IsZero() {
		r.settle(j.Added)
	}
	return r, nil
}

func (f Folder) keep(j Job, r record) error {
	r.Version = version
	return writeFile(f.recordFile(j), r)
}

// put adds a run, or replaces what was known of it.
func (r *record) put(run Run) {
	if len(r.Runs) > 0 && r.Runs[0].ID == run.ID {
		r.Runs = r.Runs[1:]
	}
	r.Runs = slices.Concat([]Run{run}, r.Runs[:min(len(r.Runs), keptRuns-1)])
}

func (r *record) settle(until time.Time) {
	if until.After(r.Settled) {
		r.Settled = until
	}
}

// unfinished reports whether the last run is not known to have ended.
func (r record) unfinished() bool { return len(r.Runs) > 0 && r.Runs[0].Outcome == relayed.RunRunning }

// due is the time to run for now: the latest that has not been dealt with, if it is recent enough.
// Failing that, missed is the first of those that are too old.
func (r record) due(j Job, now time.Time) (due, missed time.Time) {
	from := r.Settled
	if oldest := now.Add(-catchUp); from.Before(oldest) {
		from = oldest
	}
	if due = j.times.latest(from, now); due.IsZero() {
		if first := j.Next(r.Settled); !first.After(now) {
			missed = first
		}
	}
	return due, missed
}

// running reports whether a process on this machine holds the job.
func (f Folder) running(j Job) bool {
	lock := f.lock(j)
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && !errors.Is(err, os.ErrNotExist)
}
