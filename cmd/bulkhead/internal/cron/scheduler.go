package cron

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bulkhead/workers/catalog/relayed"
)

const (
	// tick is how often the clock and the jobs' files are looked at. That starts no process.
	tick = time.Second
	// retry is the wait after a job was busy, or the store failed.
	retry = 15 * time.Second
	// maxRunning is how many jobs one server runs at once. The others wait their turn.
	maxRunning = 8
	// reportTime bounds a report, and partingTime what is left of it once the server is stopping.
	reportTime, partingTime = time.Minute, 10 * time.Second
)

// Reporter sends text to telegram:CHAT or discord:CHANNEL.
type Reporter func(ctx context.Context, target, text string) error

type scheduler struct {
	*Runner
	report  Reporter
	entries map[string]*entry
	places  chan struct{}
	working sync.WaitGroup
	problem string
}

// entry is a job's file as it was last read. While active is set, it is the attempt's.
type entry struct {
	file os.FileInfo
	// job is nil if the file could not be used, which is tried again at each tick.
	job     *Job
	active  atomic.Bool
	wake    time.Time
	problem string
}

// Serve runs the jobs when they are due, until ctx ends and the runs have. report may be nil.
func (r *Runner) Serve(ctx context.Context, report Reporter) {
	s := &scheduler{Runner: r, report: report, entries: map[string]*entry{}, places: make(chan struct{}, maxRunning)}
	defer s.working.Wait()
	for last := time.Now(); ; {
		// Without its monotonic reading, the time is right after the machine has slept.
		now := time.Now().Round(0)
		s.read()
		for _, e := range s.entries {
			if !e.active.Load() && e.job != nil && (!now.Before(e.wake) || now.Before(last)) {
				e.active.Store(true)
				s.working.Go(func() { s.attend(ctx, e) })
			}
		}
		if last = now; !pause(ctx, tick-time.Since(time.Now().Truncate(tick))) {
			return
		}
	}
}

// read notices the jobs that were added, changed or removed.
func (s *scheduler) read() {
	names, err := s.Folder.names()
	if changed(&s.problem, err) {
		s.Log(s.problem)
	}
	maps.DeleteFunc(s.entries, func(name string, _ *entry) bool {
		_, kept := slices.BinarySearch(names, name)
		if !kept {
			s.Log("job " + name + ": removed")
		}
		return !kept
	})
	for _, name := range names {
		file, err := os.Stat(s.Folder.file(name))
		e := cmp.Or(s.entries[name], new(entry))
		if err != nil || e.active.Load() || e.job != nil && sameFile(e.file, file) {
			continue
		}
		s.entries[name], e.file, e.job, e.wake = e, file, nil, time.Time{}
		if j, err := s.Folder.Job(name); changed(&e.problem, err) {
			s.Log("job " + name + ": " + e.problem)
		} else if err == nil {
			e.job = &j
			s.logf(j, "scheduled for %s, next at %s", j.Schedule, j.Next(time.Now()).Format(time.RFC3339))
		}
	}
}

func sameFile(a, b os.FileInfo) bool {
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode()
}

// changed keeps the last problem, and reports whether err is a new one.
func changed(last *string, err error) bool {
	before := *last
	if *last = ""; err != nil {
		*last = err.Error()
	}
	return err != nil && *last != before
}

func (s *scheduler) attend(ctx context.Context, e *entry) {
	defer e.active.Store(false)
	select {
	case s.places <- struct{}{}:
	case <-ctx.Done():
		return
	}
	result, settled, err := s.attempt(ctx, *e.job)
	<-s.places
	if e.wake = e.job.Next(settled); err != nil || e.wake.IsZero() {
		e.wake = time.Now().Add(retry).Round(0)
	}
	if errors.Is(err, errRemoved) { // in a way that its size and time do not show
		e.file, err = nil, nil
	}
	if changed(&e.problem, err) && ctx.Err() == nil {
		s.logf(*e.job, "cannot run yet: %v", err)
	}
	if result != nil {
		s.tell(ctx, *e.job, result)
	}
}

// attempt does what a job needs now, and returns the moment up to which its times are dealt with.
func (s *scheduler) attempt(ctx context.Context, j Job) (result *Result, settled time.Time, _ error) {
	h, release, err := s.hold(ctx, j)
	if err != nil {
		return nil, settled, err
	}
	defer release()
	if err := h.unchanged(); err != nil {
		return nil, settled, err
	}
	lost, err := h.recover(ctx)
	if lost != nil { // now, since the next run may be long
		s.tell(ctx, j, lost)
	}
	if err == nil {
		result, err = h.catchUp(ctx, time.Now().UTC())
	}
	return result, h.record.Settled, err
}

func (h *held) catchUp(ctx context.Context, now time.Time) (*Result, error) {
	if h.record.Settled.After(now.Add(relayed.ClockFault)) {
		h.record.Settled = now
		return nil, h.Folder.keep(h.job, h.record)
	}
	due, missed := h.record.due(h.job, now)
	if !due.IsZero() {
		return h.run(ctx, due)
	} else if missed.IsZero() {
		return nil, nil
	}
	answer, err := h.Store(ctx, relayed.RunsRequest{List: []string{h.job.key()}})
	if err != nil {
		return nil, err
	}
	h.record.settle(now)
	if slices.ContainsFunc(answer.Runs[h.job.key()], func(other Run) bool { return !other.Due.Before(missed) }) {
		return nil, h.Folder.keep(h.job, h.record)
	}
	run := Run{ID: rand.Text(), Server: h.Server, Due: missed.UTC(), Started: now, Ended: now, Outcome: relayed.RunMissed,
		Reason: "it was due at " + missed.Format(time.RFC3339) + ", over a day ago"}
	h.record.put(run)
	return &Result{Run: run}, h.Folder.keep(h.job, h.record)
}

// summary says in a line how a run ended.
func (r Result) summary() string {
	line := string(r.Outcome)
	if reason, _, _ := strings.Cut(r.Reason, "\n"); reason != "" {
		line += ": " + reason
	}
	if r.Session != "" {
		line += " (session " + r.Session + ")"
	}
	return line
}

// tell logs a run's end, and reports it. Nothing in a report comes from the store.
func (s *scheduler) tell(ctx context.Context, j Job, result *Result) {
	s.logf(j, "%s", result.summary())
	if j.Report == "" || result.Reason == errRemoved.Error() {
		return
	}
	err := errors.New("this server has no chat")
	if s.report != nil {
		// A run that was stopped with its server is the one that its owner most needs to hear of.
		sending, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportTime)
		defer cancel()
		defer context.AfterFunc(ctx, func() { pause(sending, partingTime); cancel() })()
		err = s.report(sending, j.Report, strings.TrimSpace(fmt.Sprintf("Job %s: %s\n\n%s", j.Name, result.summary(), result.Text)))
	}
	if err != nil {
		s.logf(j, "cannot report to %s: %v", j.Report, err)
	}
}
