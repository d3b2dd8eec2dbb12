package launcher

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

var errGone = errors.New("the launcher ended, or lost its link to the host")

// Refusal is the launcher's answer to a request that it could not serve.
type Refusal struct {
	message string
	// Unavailable is false if the fault is in the mode or the query.
	Unavailable bool
}

func (r *Refusal) Error() string { return r.message }

// process is one request, and the worker that it starts.
type process struct {
	control, stream net.Conn
	// worker is stream, or what the launcher handed over in its place.
	worker  io.ReadWriteCloser
	replies *bufio.Scanner
	// first is the reply that answered the request.
	first Reply
	done  chan struct{}
	err   error
}

func (p *process) ask(ctx context.Context, request Request) (Reply, error) {
	stop := context.AfterFunc(ctx, func() { _ = p.control.SetDeadline(time.Now()) })
	var reply Reply
	err := json.NewEncoder(p.control).Encode(request)
	if err == nil {
		reply, err = p.next()
	}
	switch {
	case !stop():
		return reply, context.Cause(ctx)
	case reply.Error != "":
		return reply, &Refusal{reply.Error, reply.Unavailable}
	case err != nil || request.Choose != nil && reply.Facts == nil:
		return reply, errGone
	}
	return reply, nil
}

func (p *process) next() (reply Reply, err error) {
	if !p.replies.Scan() {
		return reply, errGone
	}
	err = json.Unmarshal(p.replies.Bytes(), &reply)
	return reply, err
}

// follow passes on the worker's error output until it ends.
func (p *process) follow(stderr io.Writer) {
	defer close(p.done)
	defer p.Kill()
	for {
		reply, err := p.next()
		if err != nil {
			p.err = errGone
			return
		}
		if stderr != nil {
			_, _ = stderr.Write(reply.Stderr)
		}
		if reply.Error != "" {
			p.err = errors.New(reply.Error)
		}
		if reply.Ended {
			return
		}
	}
}

func (p *process) Stream() io.ReadWriteCloser { return p.worker }

func (p *process) Kill() { go p.control.Close() }

func (p *process) Wait() error {
	<-p.done
	return p.err
}

func (p *process) close() {
	_ = p.control.Close()
	_ = p.stream.Close()
}

// closingBothWays ends reads on Close, as a socket does and a yamux channel does not.
type closingBothWays struct{ net.Conn }

func (c closingBothWays) Close() error {
	return errors.Join(c.SetReadDeadline(time.Now()), c.Conn.Close())
}

// streams holds what the launcher has handed over, until each is claimed.
type streams struct {
	handover

	mu      sync.Mutex
	taken   int
	waiting map[int]io.ReadWriteCloser
}

func (s *streams) claim(ticket int) (stream io.ReadWriteCloser, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; s.taken < ticket; s.taken++ {
		if s.waiting[s.taken+1], err = s.take(); err != nil {
			return nil, err
		}
	}
	defer delete(s.waiting, ticket)
	return s.waiting[ticket], nil
}
