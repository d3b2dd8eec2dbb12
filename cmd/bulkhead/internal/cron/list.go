package cron

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"bulkhead/workers/catalog/relayed"
)

// Status is a job, with its next run and its last ones.
type Status struct {
	Job
	// Next is in the job's zone. It is absent if the job has a Problem.
	Next time.Time `json:"next,omitzero"`
	// Runs has up to ten, the latest first.
	Runs []Run `json:"runs"`
	// Problem says why the job cannot run. If its file cannot be read, it has only a Name beside that.
	Problem string `json:"problem,omitempty"`
}

// List returns the user's jobs in every workspace, by name, with the runs made on this machine. It starts no process.
func List(now time.Time) ([]Status, error) {
	f, err := Open()
	if err != nil {
		return nil, err
	}
	return f.list(now)
}

// list is the function of that name, for any folder.
func (f Folder) list(now time.Time) ([]Status, error) {
	names, err := f.names()
	all := []Status{}
	for _, name := range names {
		all = append(all, f.status(name, now))
	}
	return all, err
}

func (f Folder) status(name string, now time.Time) Status {
	j, err := f.Job(name)
	if err != nil {
		return Status{Job: Job{Name: name, Hosts: []string{}}, Runs: []Run{}, Problem: err.Error()}
	}
	r, err := f.record(j)
	if err == nil && r.unfinished() && !f.running(j) {
		if r, err = f.record(j); err == nil && r.unfinished() && !f.running(j) { // it may have ended meanwhile
			r.Runs[0].Outcome = relayed.RunLost
		}
	}
	if err != nil {
		return Status{Job: j, Runs: []Run{}, Problem: err.Error()}
	}
	return Status{Job: j, Next: j.Next(now), Runs: append([]Run{}, r.Runs...)}
}

// Store asks the store about runs.
type Store func(context.Context, relayed.RunsRequest) (relayed.RunsAnswer, error)

// AddOthers adds the runs that other servers have made. The nil Store has none.
func (ask Store) AddOthers(ctx context.Context, all []Status) error {
	var keys []string
	for _, s := range all {
		keys = append(keys, s.key())
	}
	if ask == nil || keys == nil {
		return nil
	}
	answer, err := ask(ctx, relayed.RunsRequest{List: keys})
	if err != nil {
		return fmt.Errorf("other servers' runs are left out: %w", err)
	}
	for i := range all {
		runs := all[i].Runs
		for _, run := range answer.Runs[keys[i]] {
			if !slices.ContainsFunc(runs, func(own Run) bool { return own.ID == run.ID }) {
				runs = append(runs, run)
			}
		}
		slices.SortStableFunc(runs, func(a, b Run) int { return cmp.Compare(b.Started.Unix(), a.Started.Unix()) })
		all[i].Runs = runs[:min(len(runs), keptRuns)]
	}
	return nil
}
