package cron

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"bulkhead/cmd/bulkhead/internal/storage"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

const (
	// A run renews its lease every renewal. Unheard for leasePatience, it stops itself, before another may begin.
	renewal       = relayed.RunLease / 6
	leasePatience = relayed.RunLease * 2 / 3
	// closing bounds the wait for a dead server's session to end, and for the store to hear of a run's end.
	closing = 15 * time.Second
	// lockPatience outlasts a look at the lock, such as List takes.
	lockPatience = 250 * time.Millisecond
	maxReason    = 500
)

var (
	errBusy    = errors.New("it is running already\nA job never overlaps itself. `bulkhead cron list` shows where it runs.")
	errRemoved = errors.New("the job was removed or changed")
	errTimeout = errors.New("it ran out of time")
	errLease   = errors.New("the store no longer confirms that this server holds the job")
)

// Turn runs a job's prompt in a new session in which nobody can approve, and returns when that has ended. It calls opened with the session's id.
type Turn func(ctx context.Context, j Job, opened func(session string)) (api.Done, error)

// Runner runs jobs.
type Runner struct {
	Folder Folder
	Store  Store
	Turn   Turn
	// Server is this machine's name, for people.
	Server string
	// Log gets a line of text, which may hold the model's or the store's.
	Log func(string)
}

// Result is a run that has ended, and the model's last answer.
type Result struct {
	Run
	Text string `json:"text"`
}

// held is a job whose lock this process has.
type held struct {
	*Runner
	job    Job
	record record
}

func (r *Runner) logf(j Job, format string, args ...any) {
	r.Log("job " + j.Name + ": " + fmt.Sprintf(format, args...))
}

// hold keeps this machine's other processes from the job, until release.
func (r *Runner) hold(ctx context.Context, j Job) (h *held, release func(), err error) {
	lock := r.Folder.lock(j)
	if err := os.MkdirAll(filepath.Dir(lock.Path()), 0o700); err != nil {
		return nil, nil, err
	}
	wait, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	if _, err := lock.TryLockContext(wait, lockPatience/10); errors.Is(err, context.DeadlineExceeded) {
		return nil, nil, errBusy
	} else if err != nil {
		return nil, nil, err
	}
	h, release = &held{Runner: r, job: j}, func() { _ = lock.Close() }
	if h.record, err = r.Folder.record(j); err != nil {
		release()
		return nil, nil, err
	}
	return h, release, nil
}

// Now runs a job at once, whatever its schedule.
func (r *Runner) Now(ctx context.Context, j Job) (*Result, error) {
	h, release, err := r.hold(ctx, j)
	if err == nil {
		defer release()
		_, err = h.recover(ctx)
	}
	var result *Result
	if err == nil {
		result, err = h.run(ctx, time.Time{})
	}
	if result == nil {
		return nil, fmt.Errorf("cannot run %s: %w", j.Name, cmp.Or(err, errBusy))
	}
	return result, err
}

// recover ends the run of a process that died, and returns it. It is not repeated, since it may have had effects.
func (h *held) recover(ctx context.Context) (*Result, error) {
	if !h.record.unfinished() {
		return nil, nil
	}
	run := h.record.Runs[0]
	for deadline := time.Now().Add(closing); run.Session != "" && storage.InUse(run.Session) && time.Now().Before(deadline); time.Sleep(closing / 300) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	run.Outcome, run.Reason = relayed.RunLost, "the process that ran it ended"
	return &Result{Run: run}, h.end(ctx, run)
}

// end records a run's end here and then in the store, which the next claim tells again.
func (h *held) end(ctx context.Context, run Run) error {
	h.record.put(run)
	h.record.settle(run.Ended)
	err := h.Folder.keep(h.job, h.record)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closing)
	defer cancel()
	if _, err := h.Store(ctx, relayed.RunsRequest{Job: h.job.key(), Update: &run}); err != nil {
		h.logf(h.job, "the store has not heard that the run ended: %v", err)
	}
	return err
}

// run claims a time, or with the zero time a run out of turn. It returns nil if the job did not begin.
func (h *held) run(ctx context.Context, due time.Time) (*Result, error) {
	asked := time.Now()
	run := Run{ID: rand.Text(), Server: h.Server, Due: due.UTC(), Started: asked.UTC(), Outcome: relayed.RunRunning}
	request := relayed.RunsRequest{Job: h.job.key(), Claim: &run}
	if len(h.record.Runs) > 0 {
		request.Update = &h.record.Runs[0]
	}
	// A claim that was given up half-way could be granted, and its time lost.
	claiming, cancel := context.WithTimeout(context.WithoutCancel(ctx), leasePatience-renewal)
	defer cancel()
	answer, err := h.Store(claiming, request)
	if err != nil {
		return nil, err
	} else if answer.Claim != relayed.ClaimGranted && answer.Claim != relayed.ClaimSettled {
		return nil, errBusy
	}
	if h.record.settle(run.Due); answer.Claim == relayed.ClaimSettled {
		return nil, h.Folder.keep(h.job, h.record)
	}
	h.record.put(run)
	var done api.Done
	if err = h.Folder.keep(h.job, h.record); err == nil {
		done, err = h.turn(ctx, &run, asked)
	}
	run.Ended, run.Cost = time.Now().UTC(), done.Usage.Cost
	run.Outcome, run.Reason = judge(done, err)
	run.Reason = fmt.Sprintf("%.*s", maxReason, run.Reason)
	return &Result{run, done.Text}, h.end(ctx, run)
}

// turn runs the session for as long as the job is unchanged, in time, and this server's.
func (h *held) turn(ctx context.Context, run *Run, claimed time.Time) (api.Done, error) {
	if err := h.unchanged(); err != nil {
		return api.Done{}, err
	} else if real, err := filepath.EvalSymlinks(h.job.Workspace); err != nil {
		return api.Done{}, fmt.Errorf("cannot use the workspace: %w", err)
	} else if real != h.job.Workspace { // a command in a folder above could have left that link
		return api.Done{}, fmt.Errorf("the workspace %s now leads to %s\nAdd the job again if that is meant.", h.job.Workspace, real)
	}
	var watchers sync.WaitGroup
	defer watchers.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer time.AfterFunc(time.Duration(h.job.Timeout)*time.Second, func() { stop(errTimeout) }).Stop()
	lease := time.AfterFunc(time.Until(claimed.Add(leasePatience)), func() { stop(errLease) })
	defer lease.Stop()
	watchers.Go(func() {
		for pause(ctx, tick) {
			if err := h.unchanged(); err != nil {
				stop(err)
			}
		}
	})
	var changing sync.Mutex
	watchers.Go(func() {
		for pause(ctx, renewal) {
			changing.Lock()
			asked, now := time.Now(), *run
			changing.Unlock()
			if answer, err := h.Store(ctx, relayed.RunsRequest{Job: h.job.key(), Update: &now}); err == nil && answer.Held {
				lease.Reset(time.Until(asked.Add(leasePatience)))
			} else if err == nil {
				stop(errLease)
			}
		}
	})
	done, err := h.Turn(ctx, h.job, func(session string) {
		changing.Lock()
		defer changing.Unlock()
		run.Session = session
		h.record.put(*run)
		if err := h.Folder.keep(h.job, h.record); err != nil {
			stop(err)
		}
		h.logf(h.job, "running in session %s", session)
	})
	if ctx.Err() != nil && (err != nil || done.Stop != wire.StopDone) {
		err = context.Cause(ctx)
	}
	return done, err
}

func (h *held) unchanged() error {
	if now, err := h.Folder.Job(h.job.Name); err != nil || now.sum != h.job.sum {
		return errRemoved
	}
	return nil
}

// pause reports whether that time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return ctx.Err() == nil
	}
}

func judge(done api.Done, err error) (_ relayed.RunOutcome, reason string) {
	switch {
	case errors.Is(err, errTimeout):
		return relayed.RunLimit, err.Error()
	case errors.Is(err, errRemoved), errors.Is(err, errLease):
		return relayed.RunInterrupted, err.Error()
	case errors.Is(err, context.Canceled), err == nil && done.Stop == wire.StopInterrupted:
		return relayed.RunInterrupted, "it was stopped"
	case err != nil:
		return relayed.RunFailed, err.Error()
	case done.Stop == wire.StopLimit:
		return relayed.RunLimit, done.Reason
	case done.Stop != wire.StopDone:
		return relayed.RunFailed, done.Reason
	case done.Refused > 0:
		return relayed.RunRefused, fmt.Sprintf("calls that needed an approval: %d", done.Refused)
	}
	return relayed.RunDone, ""
}
