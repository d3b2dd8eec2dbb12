// Package resume is a byte stream that outlives its connection. Bytes are
// numbered and kept until the other end has read them. A new connection starts
// again from the first of those, with no handshake, and the receiver drops what
// it already has, so nothing is lost or doubled.
//
// Each end sends a heartbeat every second, and calls a connection silent after
// three to four seconds without a byte. It keeps a silent connection, which may
// come back. The peer is not trusted: it can make this end hold 4 MiB in each
// direction. Who may attach is for the caller to decide.
package resume

import (
	"bytes"
	"net"
	"sync"
	"time"
)

// State is how a stream's connection stands.
type State int

// The states.
const (
	// Cut means that there is no connection.
	Cut State = iota
	Up
	// Silent means that the connection is open, but nothing arrives.
	Silent
	// Ended is final.
	Ended
)

// Status is a stream's state at one moment.
type Status struct {
	State State
	// Err says why it ended: io.EOF for the peer's goodbye, net.ErrClosed for ours, or an ErrProtocol.
	Err error
	// Quiet is the time since the last byte arrived, including any that this machine slept.
	Quiet time.Duration
	// Changed closes when State is no longer true.
	Changed <-chan struct{}
}

// farewell bounds the wait for the peer to hang up after a goodbye.
const farewell = 2 * time.Second

// Stream is one end. It is safe for concurrent use.
type Stream struct {
	// beat is the time between heartbeats.
	beat time.Duration

	mu                           sync.Mutex
	readable, writable, sendable sync.Cond
	conn                         *connection
	state                        State
	err                          error
	changed                      chan struct{}
	heard                        time.Time

	// out holds the bytes from number acked on, and in those from number read on.
	out, in     bytes.Buffer
	acked, read uint64
	window      window
}

// New returns a stream with no connection yet.
func New() *Stream {
	s := &Stream{beat: time.Second, changed: make(chan struct{}), heard: time.Now(), window: window{size: firstWindow}}
	s.readable.L, s.writable.L, s.sendable.L = &s.mu, &s.mu, &s.mu
	return s
}

// Status says how the stream stands.
func (s *Stream) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The monotonic clock stops during sleep, and the wall clock can be set back.
	return Status{s.state, s.err, max(time.Since(s.heard), time.Since(s.heard.Round(0))), s.changed}
}

// become changes the state. s.mu is held.
func (s *Stream) become(state State, err error) {
	if s.state == state || s.state == Ended {
		return
	}
	s.state, s.err = state, err
	close(s.changed)
	s.changed = make(chan struct{})
	s.readable.Broadcast()
	s.writable.Broadcast()
	s.sendable.Broadcast()
}

// Read waits through any outage. After the peer's goodbye and its last byte it returns io.EOF.
func (s *Stream) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.in.Len() == 0 {
		if s.state == Ended {
			return 0, s.err
		}
		s.readable.Wait()
	}
	n, _ := s.in.Read(p)
	s.read += uint64(n)
	if c := s.conn; c != nil && (s.in.Len() == 0 || s.read-c.told >= step) {
		c.owesAck = true
		s.sendable.Broadcast()
	}
	return n, nil
}

// Write waits while the window is full, through any outage.
func (s *Stream) Write(p []byte) (written int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for written < len(p) {
		room := s.window.size - s.out.Len()
		if s.state == Ended {
			return written, net.ErrClosed
		} else if room <= 0 {
			s.writable.Wait()
			continue
		}
		n, _ := s.out.Write(p[written:min(len(p), written+room)])
		written += n
		s.window.wrote(s.written(), s.out.Len(), time.Now())
		s.sendable.Broadcast()
	}
	return written, nil
}

func (s *Stream) written() uint64 { return s.acked + uint64(s.out.Len()) }

// Close ends the stream and closes its connection. If that is up, it first sends
// what is left and a goodbye, and waits up to two seconds for the peer to close.
func (s *Stream) Close() error {
	s.mu.Lock()
	c := s.conn
	if s.state == Up {
		c.leaving = true
	}
	polite := c != nil && c.leaving
	s.become(Ended, net.ErrClosed)
	s.mu.Unlock()
	if polite {
		select {
		case <-c.drained:
		case <-time.After(farewell):
		}
	}
	if c != nil {
		c.close()
	}
	return nil
}
