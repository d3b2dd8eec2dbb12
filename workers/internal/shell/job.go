package shell

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/shell/screen"
)

const (
	// The limits on waiting, in seconds.
	longestWait = 180
	namedWait   = 30
	// settled is how long output must pause to count as whole.
	settled = 300 * time.Millisecond
	// stopGrace is how long a job has to end by itself.
	stopGrace = 2 * time.Second
)

// view is what a job's output goes to: a log, or a screen.
type view interface {
	io.Writer
	Count(text string) int
	Look() string
	Close()
}

// job is a command that outlives the call that started it.
type job struct {
	number  int
	line    string
	process *process
	view    view
	// screen is the view, if the job is on a terminal.
	screen *screen.Screen
	ends   *streams
	// closed closes when no process holds the job's output any more, and all of it is in the view.
	closed chan struct{}
	// wrote and looked are the times of the last output and the last look, in nanoseconds since began.
	began         time.Time
	wrote, looked atomic.Int64
	stopped       atomic.Bool

	// typing guards size, and keeps one call's input together.
	typing sync.Mutex
	size   relayed.Size
}

func (j *job) Write(p []byte) (int, error) {
	defer func() { j.wrote.Store(int64(time.Since(j.began))) }()
	return j.view.Write(p)
}

// follow copies the job's output for as long as there is any.
func (j *job) follow(output *os.File) {
	_, _ = io.Copy(j, output) // a terminal ends with an error
	output.Close()
	close(j.closed)
	<-j.process.done
	j.view.Close()
	closeAll(j.ends.stdin, j.ends.keyboard)
}

func isDone(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// over reports whether the command has ended, and all that shared its output too.
func (j *job) over() bool { return isDone(j.process.done) && isDone(j.closed) }

func (j *job) state() string {
	switch {
	case !isDone(j.process.done):
		return "running"
	case !isDone(j.closed):
		return j.process.ending() + ", but processes that it started are running"
	case j.stopped.Load():
		return "stopped"
	}
	return j.process.ending()
}

// await waits as asked. With nothing named it waits for fresh output to settle, for seconds by default.
// stale is how often the text that is waited for was there before, as a prompt is.
func (j *job) await(ctx context.Context, asked catalog.Wait, seconds float64, stale int) (met bool) {
	named := asked.ForText != "" || asked.ForExit
	if named {
		seconds = namedWait
	}
	if asked.Seconds > 0 {
		seconds = min(asked.Seconds, longestWait)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(seconds*float64(time.Second)))
	defer cancel()
	tick := time.NewTicker(20 * time.Millisecond)
	defer tick.Stop()
	var first, exited time.Time
	for searched := int64(-1); ; {
		over, wrote := j.over(), j.wrote.Load()
		if asked.ForText != "" && wrote != searched {
			found := j.view.Count(asked.ForText)
			if found > stale {
				j.pause(ctx) // the rest of its line or screen is likely on the way
				return true
			}
			searched, stale = wrote, found
		}
		if exited.IsZero() && isDone(j.process.done) {
			exited = time.Now()
		}
		if over || asked.ForExit && !exited.IsZero() && time.Since(exited) > settled {
			return asked.ForText == "" || asked.ForExit
		}
		if !named && wrote > j.looked.Load() {
			if first.IsZero() {
				first = time.Now()
			}
			// Output that never pauses, such as a spinner's, is shown all the same.
			if time.Since(j.began)-time.Duration(wrote) > settled || time.Since(first) > 10*settled {
				return true
			}
		}
		select {
		case <-ctx.Done():
			return !named
		case <-tick.C:
		}
	}
}

func (j *job) pause(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-j.closed:
	case <-time.After(settled / 6):
	}
}

func (j *job) look() string {
	j.looked.Store(int64(time.Since(j.began)))
	return j.view.Look()
}

// stop asks the job's processes to end, and then kills them.
func (j *job) stop() {
	if j.over() { // its number may be another process's by now
		return
	}
	j.stopped.Store(true)
	j.process.askToEnd(j.screen != nil)
	j.awaitEnd(stopGrace)
	j.process.killSession()
	if j.awaitEnd(stopGrace); !isDone(j.closed) { // held by a process that left the session
		closeAll(j.ends.stdout, j.ends.screen)
		j.awaitEnd(stopGrace)
	}
}

func (j *job) awaitEnd(within time.Duration) {
	timeout := time.After(within)
	for _, done := range []chan struct{}{j.process.done, j.closed} {
		select {
		case <-done:
		case <-timeout:
			return
		}
	}
}

func (j *job) String() string { return fmt.Sprintf("job %d: %s", j.number, j.state()) }
