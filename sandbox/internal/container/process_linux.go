package container

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"bulkhead/sandbox/capture"
	"bulkhead/sandbox/internal/launch"
	"bulkhead/sandbox/internal/plan"
)

const (
	// patience bounds a start that ctx does not.
	patience = time.Minute
	// lingering is how long a container's output may stay open once it should have ended.
	lingering = 10 * time.Second
)

// process is a worker in a container. Its stream is a socket, as on the other backends, from which it relays.
type process struct {
	Running
	greeting      plan.Greeting
	stream, inner *os.File
	killing       sync.Once
	ended, done   chan struct{}
	err           error
}

func (p *process) Stream() io.ReadWriteCloser { return p.stream }

func (p *process) Kill() {
	p.killing.Do(func() {
		// The input stays open until the engine has answered, or the worker would seem to have ended well.
		go func() {
			select {
			case <-p.ended:
			default:
				p.Running.Kill()
			}
			p.Stdin.Close()
		}()
		time.AfterFunc(lingering, p.abandon)
	})
}

func (p *process) Wait() error {
	<-p.done
	return p.err
}

// abandon stops all reading and writing.
func (p *process) abandon() {
	for _, file := range []io.Closer{p.Stdin, p.Stdout, p.Stderr, p.inner} {
		file.Close()
	}
}

// launch returns once the worker has confined itself as pl says. If it has, ended is called when its container is gone.
func (m *machine) launch(ctx context.Context, box Box, pl plan.Plan, stderr io.Writer, ended func()) (_ *process, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	p := &process{ended: make(chan struct{}), done: make(chan struct{})}
	if p.stream, p.inner, err = launch.SocketPair(true); err != nil {
		return nil, err
	}
	if p.Running, err = m.engine.Run(ctx, box); err != nil {
		p.stream.Close()
		p.inner.Close()
		return nil, err
	}
	said := &capture.Head{Next: stderr}
	go func() {
		var logged sync.WaitGroup
		logged.Go(func() { _, _ = io.Copy(said, p.Stderr) })
		p.err = p.Running.Wait()
		// A container outlives its daemon, and its process 1 holds this open to the last.
		logged.Wait()
		close(p.ended)
	}()

	stop := context.AfterFunc(ctx, p.Kill)
	out := bufio.NewReader(p.Stdout)
	err = p.handshake(out, pl, m.foreign)
	if !stop() || err != nil {
		if !errors.Is(err, io.EOF) {
			p.Kill()
		}
		limit := time.AfterFunc(lingering, p.Kill)
		<-p.ended
		limit.Stop()
		p.abandon()
		p.stream.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, errors.New(cmp.Or(said.Words(), fmt.Sprintf("%s did not report that it was confined: %v", pl.Program, errors.Join(err, p.err))))
	}
	go p.relay(out, ended)
	return p, nil
}

func (p *process) handshake(out *bufio.Reader, pl plan.Plan, foreign bool) error {
	line, err := out.ReadSlice('\n')
	if err == nil {
		err = json.Unmarshal(line, &p.greeting)
	}
	if err != nil {
		return err
	}
	if pl.ABI = p.greeting.ABI; foreign {
		pl.Steps = nil // its files have other numbers
	}
	encoded, err := json.Marshal(pl) // with no newline, which the worker might leave unread
	if err == nil {
		_, err = p.Stdin.Write(encoded)
	}
	if err != nil {
		return err
	}
	said, err := out.ReadByte()
	if err == nil && said != plan.Ready {
		return fmt.Errorf("it said %q", said)
	}
	return err
}

// relay copies both ways until the container is gone.
func (p *process) relay(out io.Reader, ended func()) {
	go func() {
		_, _ = io.Copy(p.Stdin, p.inner)
		p.Stdin.Close()
	}()
	drained := make(chan struct{})
	go func() {
		if _, err := io.Copy(p.inner, out); err != nil {
			_, _ = io.Copy(io.Discard, out) // an engine waits until all is read
		}
		p.inner.Close()
		close(drained)
	}()
	<-p.ended
	select {
	case <-drained:
	case <-time.After(lingering):
	}
	p.abandon()
	ended()
	close(p.done)
}
