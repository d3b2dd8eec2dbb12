package shell

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/shell/denial"
	"bulkhead/workers/internal/shell/screen"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	// mostRunning jobs may run at once, and mostKept are remembered, ended or not.
	mostRunning = 16
	mostKept    = 32
	// forNotes is the part of a result's budget that output leaves free.
	forNotes = 4000
)

// jobs is the session's table of jobs, oldest first.
type jobs struct {
	mu   sync.Mutex
	all  []*job
	last int
}

// add numbers and keeps the job that start makes, if there is room for one.
func (t *jobs) add(start func() (*job, error)) (*job, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(slices.DeleteFunc(slices.Clone(t.all), (*job).over)) >= mostRunning {
		return nil, fmt.Errorf("%d jobs are running, which is the limit\nEnd one with job_stop; job_output lists them.", mostRunning)
	}
	j, err := start()
	if err != nil {
		return nil, err
	}
	if oldest := slices.IndexFunc(t.all, (*job).over); len(t.all) >= mostKept {
		if log, ok := t.all[oldest].view.(*jobLog); ok {
			log.remove()
		}
		t.all = slices.Delete(t.all, oldest, oldest+1)
	}
	t.last++
	j.number, t.all = t.last, append(t.all, j)
	return j, nil
}

func (t *jobs) find(number int) (*job, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := slices.IndexFunc(t.all, func(j *job) bool { return j.number == number }); at >= 0 {
		return t.all[at], nil
	}
	return nil, fmt.Errorf("there is no job %d\nJobs end when the shell restarts, as it does when a path is granted. job_output with no job lists them.", number)
}

func (t *jobs) list() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines []string
	for _, j := range t.all {
		kind := ""
		if j.screen != nil {
			kind = ", on a terminal"
		}
		lines = append(lines, fmt.Sprintf("%v%s: %.200q", j, kind, j.line))
	}
	return cmp.Or(strings.Join(lines, "\n"), "There are no jobs.")
}

// launch starts a job on the child's side of ends, all of which it takes over.
func (s *shell) launch(scope wire.Scope, line string, env []string, ends *streams, to view) (*job, error) {
	p, err := s.start(scope, line, command{env: env, stdio: ends.child, terminal: ends.terminal, session: true})
	closeAll(ends.child[:]...)
	if err != nil {
		ends.abandon()
		to.Close()
		return nil, err
	}
	j := &job{line: line, process: p, view: to, ends: ends, closed: make(chan struct{}), began: time.Now()}
	go j.follow(cmp.Or(ends.screen, ends.stdout))
	return j, nil
}

func (s *shell) background(scope wire.Scope, line string) (wire.Result, error) {
	j, err := s.jobs.add(func() (*job, error) {
		tool, _ := catalog.Lookup("job_output")
		log, err := newJobLog(scope.Scratch, tool.Budget.Bytes-forNotes)
		if err != nil {
			return nil, err
		}
		ends, err := connect(nil)
		if err != nil {
			log.Close()
			return nil, err
		}
		// One pipe keeps the two outputs in order.
		closeAll(ends.child[2], ends.stderr)
		ends.child[2] = ends.child[1]
		return s.launch(scope, line, os.Environ(), ends, log)
	})
	if err != nil {
		return wire.Result{}, err
	}
	return wire.Result{Text: fmt.Sprintf("Started job %d, pid %d. Follow it with job_output.", j.number, j.process.pid)}, nil
}

func (s *shell) terminal(ctx context.Context, call sdk.Call, args catalog.TerminalArgs) (wire.Result, error) {
	size, err := resized(relayed.Size{Rows: 30, Cols: 120}, args.Size)
	if err = cmp.Or(err, checkCommand(ctx, args.Command)); err != nil {
		return wire.Result{}, err
	}
	j, err := s.jobs.add(func() (*job, error) {
		ends, err := connect(&relayed.Terminal{Size: size, Stdin: true, Stdout: true, Stderr: true})
		if err != nil {
			return nil, err
		}
		shown := screen.New(int(size.Rows), int(size.Cols), ends.keyboard)
		j, err := s.launch(call.Scope, args.Command, withVariable(os.Environ(), "TERM", screen.Term), ends, shown)
		if err == nil {
			j.screen, j.size = shown, size
		}
		return j, err
	})
	if err != nil {
		return wire.Result{}, err
	}
	return s.report(call, j, j.await(ctx, args.Wait, 5, 0)), nil
}

func (s *shell) jobOutput(ctx context.Context, call sdk.Call, args catalog.JobOutputArgs) (wire.Result, error) {
	if args.Job == 0 {
		return wire.Result{Text: s.jobs.list()}, nil
	}
	j, err := s.jobs.find(args.Job)
	if err != nil {
		return wire.Result{}, err
	}
	return s.report(call, j, j.await(ctx, args.Wait, 0, 0)), nil
}

func (s *shell) jobInput(ctx context.Context, call sdk.Call, args catalog.JobInputArgs) (wire.Result, error) {
	j, err := s.jobs.find(args.Job)
	if err != nil {
		return wire.Result{}, err
	}
	stale := j.view.Count(args.ForText)
	if err := j.input(ctx, args); err != nil {
		return wire.Result{}, err
	}
	return s.report(call, j, j.await(ctx, args.Wait, 2, stale)), nil
}

func (s *shell) jobStop(_ context.Context, call sdk.Call, args catalog.JobStopArgs) (wire.Result, error) {
	j, err := s.jobs.find(args.Job)
	if err != nil {
		return wire.Result{}, err
	}
	j.stop()
	result := s.report(call, j, true)
	result.IsError = false
	return result, nil
}

// report is a look at a job. It is an error if the job has failed by itself.
func (s *shell) report(call sdk.Call, j *job, met bool) wire.Result {
	if isDone(j.process.done) != isDone(j.closed) { // the other is about to follow, as a rule
		j.awaitEnd(settled)
	}
	// The state comes first, so that a job that is said to have ended has no more to show.
	state, failed := j.String(), j.over() && !j.stopped.Load() && j.process.code() != 0
	text := j.look()
	if !met {
		state += "; what you waited for has not come"
	}
	outcome := denial.Outcome{Command: j.line, Output: []byte(text), Failed: failed, Killed: failed && j.process.code() == killedCode}
	for _, note := range append([]string{state}, s.hints.forModel(call.Scope, outcome)...) {
		text += "\n[" + note + "]"
	}
	return wire.Result{Text: text, IsError: failed}
}
