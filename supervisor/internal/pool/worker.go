// Package pool starts workers, keeps them warm, and replaces those that die,
// hang or break the protocol. All that a worker sends is hostile, and is bounded
// here in size, count and time.
package pool

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/yamux"

	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/terms"
	"bulkhead/workers/sdk/link"
)

// channelWindow is how much a worker can have the supervisor hold for each channel.
const channelWindow = 512 << 10

var (
	errStopped  = errors.New("it was stopped")
	errProtocol = errors.New("it broke the protocol")
	errSilent   = errors.New("it stopped answering")
	errEnded    = errors.New("it ended")
)

// Plan is one worker to start.
type Plan struct {
	// Name is the worker's name in policy, and its program's one argument.
	Name    string
	Program string
	launcher.Derived
	// Fault says why there is no grant, if so. No worker then serves the plan.
	Fault error
	// Channels is how many channels it may hold open to the supervisor.
	Channels int
	// Writes says that programs in it can change files between calls.
	Writes bool
	// Remote starts it in place of the pool's own backend.
	Remote *launcher.Launcher
}

// Worker is a live worker.
type Worker struct {
	*link.Client
	plan    Plan
	process terms.Process
	mux     *yamux.Session
	plugin  *plugin.Client
	log     errorLog

	// life ends when the worker is to die, and its cause says why.
	life context.Context
	end  context.CancelCauseFunc
	// gone closes once the worker and all that it started have ended.
	gone chan struct{}
}

// start starts a worker and waits for its greeting. ctx bounds only that.
func (p *Pool) start(ctx context.Context, plan Plan) (*Worker, error) {
	w := &Worker{plan: plan, gone: make(chan struct{})}
	w.life, w.end = context.WithCancelCause(context.Background())
	w.log.refuse = w.Kill
	ctx, cancel := w.plan.Remote.Within(ctx, p.patience, errSilent)
	defer cancel()
	backend := p.backend
	if w.plan.Remote != nil {
		backend = w.plan.Remote
	}
	var err error
	w.process, err = backend.Start(ctx, terms.Spec{Program: plan.Program, Args: []string{plan.Name}, Grant: plan.Grant, Stderr: &w.log})
	if err != nil {
		return nil, fmt.Errorf("cannot start the %s worker: %w", plan.Name, err)
	}
	go w.reap()
	defer context.AfterFunc(ctx, func() { w.Kill(context.Cause(ctx)) })()
	if err := w.connect(p); err != nil {
		return nil, w.Fail(err)
	}
	return w, nil
}

func (w *Worker) connect(p *Pool) error {
	stream := w.process.Stream()
	from := bufio.NewReaderSize(stream, 32<<10)
	version, err := readHello(from)
	if err != nil {
		return err
	}
	config := link.MuxConfig()
	config.StreamCloseTimeout, config.MaxStreamWindowSize = p.patience, channelWindow
	ready := make(chan struct{})
	guard := &frameGuard{from: from, refuse: w.Kill, mayOpen: func() bool {
		<-ready
		return w.plan.Channels > 0 && w.mux.NumStreams() <= w.plan.Channels // one more is our own
	}}
	w.mux, err = yamux.Client(struct {
		io.Reader
		io.WriteCloser
	}{guard, stream}, config)
	close(ready)
	if err != nil {
		return err
	}
	go w.watch(p.patience / 2)
	return w.dispense(version, p.tempDir)
}

// watch notices a worker that has closed its stream, or is stopped or stuck.
func (w *Worker) watch(every time.Duration) {
	defer w.mux.Close()
	for {
		select {
		case <-w.mux.CloseChan():
			w.Kill(errEnded)
			return
		case <-time.After(every):
			answered := make(chan struct{})
			go w.KillUnless(answered, 2*every)
			_, _ = w.mux.Ping() // it fails only when the stream has closed
			close(answered)
		}
	}
}

// reap ends the process when its life ends, and its life when the process ends.
func (w *Worker) reap() {
	context.AfterFunc(w.life, func() {
		w.process.Kill()
		_ = w.process.Stream().Close()
	})
	_ = w.process.Wait()
	w.Kill(errEnded)
	close(w.gone)
}

// Name is its plan's.
func (w *Worker) Name() string { return w.plan.Name }

// Channels accepts the channels that the worker opens.
func (w *Worker) Channels() net.Listener { return w.mux }

// Kill ends the worker without waiting. The first cause is the one reported.
func (w *Worker) Kill(cause error) { w.end(cause) }

// Dead reports whether the worker has ended, or is about to.
func (w *Worker) Dead() bool { return w.life.Err() != nil }

// Fail ends a worker whose stream gave err, and says what became of it.
func (w *Worker) Fail(err error) error {
	// If it is dying by itself, its own end says more than a broken stream does.
	select {
	case <-w.gone:
	case <-time.After(100 * time.Millisecond):
		w.Kill(fmt.Errorf("%.300s", err.Error()))
	}
	w.stop()
	cause := context.Cause(w.life)
	if exit := w.process.Wait(); exit != nil && errors.Is(cause, errEnded) {
		cause = fmt.Errorf("%w (%w)", cause, exit)
	}
	if said, _, _ := strings.Cut(strings.TrimSpace(w.log.String()), "\n"); said != "" {
		cause = fmt.Errorf("%w, and had said %.300q", cause, said)
	}
	return fmt.Errorf("the %s worker failed: %w", w.plan.Name, cause)
}

// stop ends the worker and waits. go-plugin's own Kill would hang on a stopped
// worker, so it comes last, and only frees its side.
func (w *Worker) stop() {
	w.Kill(errStopped)
	<-w.gone
	if w.plugin != nil {
		w.plugin.Kill()
	}
}
