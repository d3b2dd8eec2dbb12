package launcher

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"

	"bulkhead/sandbox/terms"
)

// Launcher is the supervisor's end. It is safe for concurrent use.
type Launcher struct {
	program string

	mu      sync.Mutex
	mux     *yamux.Session
	streams *streams
	// ended closes once the launcher's process is gone.
	ended chan struct{}
	// chosen is told to a new launcher until it takes it, if the one that was told has died.
	chosen *Choice
	told   *yamux.Session

	remote Remote
	tell   func(json.RawMessage)
	// down is the launcher's session for as long as its link is not up.
	down    atomic.Pointer[yamux.Session]
	upSince atomic.Pointer[time.Time]
	leaving atomic.Bool
}

// New returns a launcher that runs the worker program when it is first needed.
func New(program string) *Launcher { return &Launcher{program: program} }

// Warm starts the launcher's process ahead of need. The next request reports a failure.
func (l *Launcher) Warm(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.revive(ctx)
}

// Choose finds the backend that mode asks for, by really starting a sandbox. When
// the launcher answers that it cannot, the error is a *Refusal.
func (l *Launcher) Choose(ctx context.Context, mode string, q terms.Query) (terms.View, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.revive(ctx); err != nil {
		return terms.View{}, err
	}
	return l.choose(ctx, Choice{mode, q, &l.remote})
}

func (l *Launcher) choose(ctx context.Context, choice Choice) (terms.View, error) {
	p, err := l.open()
	if err != nil {
		return terms.View{}, err
	}
	defer p.close()
	reply, err := p.ask(ctx, Request{Choose: &choice})
	if err != nil {
		return terms.View{}, err
	}
	// By name, so that a new launcher never falls back to a weaker backend unannounced.
	l.chosen, l.told = &Choice{reply.Facts.Isolation.Backend, choice.Query, &l.remote}, l.mux
	return *reply.Facts, nil
}

// Start is sandbox.Backend's Start, on the chosen backend.
func (l *Launcher) Start(ctx context.Context, s terms.Spec) (terms.Process, error) {
	p, err := l.request(ctx, Request{Start: &s})
	if err != nil {
		return nil, err
	}
	go p.follow(s.Stderr)
	return p, nil
}

// request asks for something that has a stream.
func (l *Launcher) request(ctx context.Context, request Request) (p *process, err error) {
	l.mu.Lock()
	if err = l.revive(ctx); err == nil && l.chosen != nil && l.told != l.mux {
		_, err = l.choose(ctx, *l.chosen)
	}
	if err == nil {
		p, err = l.open()
	}
	streams := l.streams
	l.mu.Unlock()
	if err != nil {
		return nil, err
	}
	if p.first, err = p.ask(ctx, request); err == nil && p.first.Ticket > 0 && streams != nil {
		_ = p.stream.Close()
		p.worker, err = streams.claim(p.first.Ticket)
	}
	if err != nil {
		p.close()
	}
	return p, err
}

// revive starts the launcher's process if there is none.
func (l *Launcher) revive(ctx context.Context) error {
	if l.mux != nil && !l.mux.IsClosed() {
		return nil
	} else if l.program == "" || l.leaving.Load() {
		return errGone
	}
	cmd, patience := &exec.Cmd{Path: l.program, Args: []string{l.program, Role}, Env: []string{}}, time.Duration(0)
	if l.remote.Target != "" {
		cmd.Args[1], patience = RemoteRole, NoticeTime // it has to tell the host to clean up
	}
	to, toErr := cmd.StdinPipe()
	from, fromErr := cmd.StdoutPipe()
	passed := &streams{waiting: map[int]io.ReadWriteCloser{}}
	err := errors.Join(toErr, fromErr, passed.offer(cmd), cmd.Start())
	for _, theirs := range cmd.ExtraFiles {
		_ = theirs.Close()
	}
	if err != nil {
		return fmt.Errorf("cannot start the launcher: %w", err)
	}
	mux, err := yamux.Client(struct {
		io.Reader
		io.WriteCloser
	}{from, to}, MuxConfig())
	if err != nil {
		return err
	}
	ended := make(chan struct{})
	l.mux, l.ended, l.streams = mux, ended, passed
	go func() {
		<-mux.CloseChan()
		// It ends with its stream, even if it is stopped, and its workers with it.
		time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		passed.close()
		close(ended)
	}()
	if l.remote.Target != "" {
		err = l.watch(ctx)
	}
	return err
}

// open opens the two channels of one request. l.mu keeps them in their order.
func (l *Launcher) open() (*process, error) {
	control, err := l.mux.Open()
	var stream net.Conn
	if err == nil {
		stream, err = l.mux.Open()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errGone, errors.Join(err, l.mux.Close()))
	}
	replies := bufio.NewScanner(control)
	replies.Buffer(nil, maxReply)
	return &process{control: control, stream: stream, worker: closingBothWays{stream}, replies: replies, done: make(chan struct{})}, nil
}

// Close ends the launcher, and any worker that is left. l may be nil.
func (l *Launcher) Close() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.mux != nil {
		_ = l.mux.Close()
		<-l.ended
	}
}
