package cron

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
	"bulkhead/workers/store"
)

func newJob(t *testing.T, schedule string) Job {
	return Job{Name: "job", Schedule: schedule, Timezone: "UTC", Prompt: "work", Workspace: must(filepath.EvalSymlinks(t.TempDir())), Profile: "ask", Timeout: 3600, Added: time.Now()}
}

// world is some servers on one real store, under a clock that starts at midnight on 1 January 2000 and moves only when all wait.
type world struct {
	t     *testing.T
	dir   string
	tools map[string]sdk.Tool
	// length is how long a session takes.
	length time.Duration
	// sending is how long a report takes to reach its chat.
	sending time.Duration
	down    atomic.Bool
	asked   atomic.Int32

	mu             sync.Mutex
	began, reports []string
}

func inWorld(t *testing.T, test func(*testing.T, *world)) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, dir: t.TempDir(), tools: map[string]sdk.Tool{}}
		for _, tool := range store.Worker().Tools {
			w.tools[tool.Name()] = tool
		}
		w.tools["setup"].Run(t.Context(), sdk.Call{Call: wire.Call{Args: []byte("{}"), Scope: wire.Scope{Data: w.dir}}})
		test(t, w)
	})
}

func (w *world) ask(ctx context.Context, r relayed.RunsRequest) (answer relayed.RunsAnswer, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.asked.Add(1); w.down.Load() {
		return answer, errors.New("the store is down")
	}
	result := w.tools[relayed.ServiceRuns].Run(ctx, sdk.Call{Call: wire.Call{Args: must(json.Marshal(r))}})
	if result.IsError {
		return answer, errors.New(result.Text)
	}
	err = json.Unmarshal(result.Data, &answer)
	return answer, err
}

func (w *world) note(in *[]string, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*in = append(*in, text)
}

// take returns what has been noted since the last time.
func (w *world) take(in *[]string) string {
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	defer func() { *in = nil }()
	return strings.Join(*in, " ")
}

func (w *world) server(jobs ...Job) *Runner {
	r := &Runner{Folder: Folder(w.t.TempDir()), Store: w.ask, Log: func(line string) { w.t.Log(time.Now().UTC().Format(time.Stamp), line) }}
	r.Turn = func(ctx context.Context, _ Job, opened func(string)) (api.Done, error) {
		w.note(&w.began, time.Now().UTC().Format(time.TimeOnly))
		if opened("s"); !pause(ctx, w.length) {
			return api.Done{Done: wire.Done{Stop: wire.StopInterrupted}}, nil
		}
		return api.Done{Done: wire.Done{Stop: wire.StopDone, Text: "all is well"}}, nil
	}
	for _, j := range jobs {
		must(r.Folder.Add(j))
	}
	return r
}

func (w *world) serve(r *Runner) (stop func()) {
	ctx, cancel := context.WithCancel(w.t.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		r.Serve(ctx, func(ctx context.Context, target, text string) error {
			if !pause(ctx, w.sending) {
				return ctx.Err()
			}
			w.note(&w.reports, target+" "+text)
			return nil
		})
	})
	w.t.Cleanup(serving.Wait)
	return func() { cancel(); serving.Wait() }
}

// serveFor serves until a moment after that time has passed.
func (w *world) serveFor(r *Runner, d time.Duration) string {
	defer w.serve(r)()
	time.Sleep(d)
	return w.take(&w.began)
}

func outcomes(r *Runner) string {
	synctest.Wait()
	var all []string
	for _, run := range must(r.Folder.list(time.Now()))[0].Runs {
		all = append(all, string(run.Outcome))
	}
	return strings.Join(all, " ")
}

func TestJobsAreNoticedRunAndReported(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		r := w.server()
		w.serve(r)
		time.Sleep(150 * time.Second)
		j := newJob(t, "*/2 * * * *")
		j.Report = "discord:7"
		must(r.Folder.Add(j))
		time.Sleep(80 * time.Second)
		equal(t, w.asked.Load(), 0) // between runs, nothing is started
		time.Sleep(140 * time.Second)
		equal(t, w.take(&w.began), "00:04:00 00:06:00")
		equal(t, w.take(&w.reports), strings.TrimSpace(strings.Repeat("discord:7 Job job: done (session s)\n\nall is well ", 2)))
		check(t, r.Folder.Remove("job"))
		time.Sleep(5 * time.Minute)
		equal(t, w.take(&w.began), "")
	})
}

func TestARunThatStopsWithItsServerIsReportedUnlessTheChatHangs(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		j := newJob(t, "* * * * *")
		j.Report = "discord:7"
		r := w.server(j)
		w.length, w.sending = time.Hour, time.Second
		w.serveFor(r, 70*time.Second)
		equal(t, w.take(&w.reports), "discord:7 Job job: interrupted: it was stopped (session s)")

		w.sending = time.Hour
		began := time.Now()
		equal(t, w.serveFor(r, time.Minute), "00:02:00")
		equal(t, w.take(&w.reports), "")
		equal(t, time.Since(began), time.Minute+partingTime) // by the test's own clock
	})
}

func TestAFaultyFileIsLoggedOnceAndHoldsUpNoOther(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		var log []string
		r := w.server(newJob(t, "* * * * *"))
		r.Log = func(line string) { w.note(&log, line) }
		check(t, os.WriteFile(r.Folder.file("bad"), []byte("{"), 0o600))
		equal(t, w.serveFor(r, 90*time.Second), "00:01:00")
		equal(t, strings.Count(w.take(&log), "job bad: cannot use"), 1)
	})
}

func TestOnlyTheLatestMissedRunIsMadeUpAndOnlyWithinADay(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		hourly, weekly, shared := w.server(newJob(t, "@hourly")), w.server(newJob(t, "0 1 * * sat")), newJob(t, "0 1 * * sat")
		up, down := w.server(shared), w.server(shared)
		time.Sleep(5*time.Hour + 30*time.Minute)
		equal(t, w.serveFor(hourly, time.Minute), "05:30:00")
		equal(t, must(hourly.Folder.list(time.Now()))[0].Runs[0].Due.Format(time.TimeOnly), "05:00:00")
		equal(t, w.serveFor(hourly, time.Minute), "")
		equal(t, w.serveFor(up, time.Minute), "05:32:00")

		time.Sleep(20 * time.Hour)
		equal(t, w.serveFor(weekly, time.Minute)+w.serveFor(weekly, time.Minute)+w.serveFor(down, time.Minute), "")
		equal(t, outcomes(weekly), "missed")
		equal(t, outcomes(down), "") // another server made that run
	})
}

func TestServersRunEachTimeOnceAndNeverAtOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.length = 90 * time.Second
		j := newJob(t, "* * * * *")
		servers := []*Runner{w.server(j), w.server(j)}
		for _, r := range servers {
			w.serve(r)
		}
		time.Sleep(4 * time.Minute)
		for _, r := range servers {
			_, err := r.Now(t.Context(), must(r.Folder.Job("job")))
			wantError(t, err, "running already")
		}
		time.Sleep(70 * time.Second)
		equal(t, w.take(&w.began), "00:01:00 00:03:00 00:05:00")
		all := must(servers[0].Folder.list(time.Now()))
		check(t, Store(w.ask).AddOthers(t.Context(), all))
		equal(t, len(all[0].Runs), 3)
	})
}

func TestAnEmptiedStoreRepeatsNoRun(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		j := newJob(t, "@hourly")
		r, newcomer := w.server(j), w.server(j)
		time.Sleep(time.Hour)
		equal(t, w.serveFor(r, time.Minute), "01:00:00")
		check(t, os.Remove(filepath.Join(w.dir, "runs.db")))
		equal(t, w.serveFor(r, time.Minute), "")
		equal(t, w.serveFor(newcomer, time.Minute), "01:02:00") // so the store had forgotten it
	})
}

func TestNoRunBeginsOrGoesOnWithoutTheStore(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.length = 5 * time.Minute
		r := w.server(newJob(t, "1 * * * *"))
		w.down.Store(true)
		w.serve(r)
		time.Sleep(110 * time.Second)
		equal(t, w.take(&w.began), "")
		w.down.Store(false)
		time.Sleep(2 * relayed.RunLease)
		equal(t, w.take(&w.began)+" "+outcomes(r), "00:02:00 running")
		w.down.Store(true)
		time.Sleep(leasePatience + time.Second)
		equal(t, outcomes(r), "interrupted")
	})
}

func TestARunStopsAtItsTimeoutAndWithItsJob(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.length = time.Hour
		j := newJob(t, "@daily")
		j.Timeout = 30
		r := w.server(j)
		j = must(r.Folder.Job("job"))
		equal(t, must(r.Now(t.Context(), j)).summary(), "limit: it ran out of time (session s)")
		time.AfterFunc(5*time.Second, func() { check(t, r.Folder.Remove("job")) })
		equal(t, must(r.Now(t.Context(), j)).summary(), "interrupted: the job was removed or changed (session s)")
	})
}

func TestAWorkspaceThatBecameALinkIsRefused(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		r := w.server(newJob(t, "@daily"))
		j := must(r.Folder.Job("job"))
		equal(t, must(r.Now(t.Context(), j)).Outcome, relayed.RunDone)
		check(t, os.Remove(j.Workspace))
		check(t, os.Symlink(t.TempDir(), j.Workspace))
		wantError(t, errors.New(must(r.Now(t.Context(), j)).summary()), "failed: the workspace")
		equal(t, w.take(&w.began), "00:00:00")
	})
}

func TestAClockThatWasWrongHoldsNothingUp(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		j := newJob(t, "* * * * *")
		j.Added = j.Added.AddDate(1, 0, 0)
		equal(t, w.serveFor(w.server(j), 150*time.Second), "00:01:00 00:02:00")
	})
}
