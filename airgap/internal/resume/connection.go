package resume

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

// missable is how many beats in a row may pass without a byte.
const missable = 3

// connection is one of a stream's connections. The stream's lock guards it.
type connection struct {
	io.ReadWriter
	close func()
	// drained closes when nothing more can be read.
	drained chan struct{}

	// sent is the number of the next byte to send, and told the last count acknowledged.
	sent, told       uint64
	owesAck, leaving bool
	// missed counts beats, not time, so that a process that was stopped does not blame the link.
	missed int
}

// Attach carries the stream on over conn, and closes the connection before it.
// Closing conn must end its reads and writes.
func (s *Stream) Attach(conn io.ReadWriteCloser) {
	c := &connection{ReadWriter: conn, close: sync.OnceFunc(func() { _ = conn.Close() }), drained: make(chan struct{}), owesAck: true}
	s.mu.Lock()
	old := c
	if s.state != Ended {
		old, s.conn, s.heard = s.conn, c, time.Now()
		s.window = window{size: firstWindow}
		s.become(Up, nil)
		s.sendable.Broadcast()
		s.writable.Broadcast()
		go s.receive(c)
		go s.send(c)
		go s.watch(c)
	}
	s.mu.Unlock()
	if old != nil {
		old.close()
	}
}

// send writes to c until it fails. It leaves the verdict to receive, which may yet find a goodbye.
func (s *Stream) send(c *connection) {
	var frames []byte
	for more := true; more; {
		if frames, more = s.next(c, frames[:0]); len(frames) > 0 {
			if _, err := c.Write(frames); err != nil {
				return
			}
		}
	}
}

// next waits for something to send on c, and appends it to frames.
func (s *Stream) next(c *connection, frames []byte) (_ []byte, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; s.conn == c && s.state != Cut && (s.state != Ended || c.leaving); s.sendable.Wait() {
		if c.owesAck {
			c.owesAck, c.told = false, s.read
			frames = frame{kind: kindAck, count: s.read}.appendTo(frames)
		}
		c.sent = max(c.sent, s.acked)
		if unsent := s.out.Bytes()[c.sent-s.acked:]; len(unsent) > 0 {
			data := unsent[:min(len(unsent), maxData)]
			frames = frame{kindData, c.sent, data}.appendTo(frames)
			c.sent += uint64(len(data))
		} else if c.leaving {
			return frame{kind: kindGoodbye}.appendTo(frames), false
		}
		if len(frames) > 0 {
			return frames, true
		}
	}
	return nil, false
}

// receive never waits for the stream's reader, since the window leaves room for all that may come.
func (s *Stream) receive(c *connection) {
	defer close(c.drained)
	from, space := bufio.NewReaderSize(listener{s, c}, 64<<10), new([maxData]byte)
	for {
		f, err := readFrame(from, space)
		s.mu.Lock()
		if err == nil && s.conn == c && s.state != Ended {
			err = s.take(f)
		}
		if s.conn == c && errors.Is(err, ErrProtocol) {
			s.become(Ended, err)
		} else if s.conn == c && err != nil {
			s.become(Cut, nil)
		}
		s.mu.Unlock()
		if err != nil || f.kind == kindGoodbye {
			return
		}
	}
}

// take acts on one frame. s.mu is held.
func (s *Stream) take(f frame) error {
	switch received := s.read + uint64(s.in.Len()); {
	case f.kind == kindGoodbye:
		s.become(Ended, io.EOF)
	case f.kind == kindAck && f.count > s.written():
		return fmt.Errorf("%w: it acknowledged bytes that were never sent", ErrProtocol)
	case f.kind == kindAck && f.count > s.acked:
		s.out.Next(int(f.count - s.acked))
		s.acked = f.count
		s.window.acked(f.count, time.Now())
		s.writable.Broadcast()
	case f.kind == kindData && f.count > received:
		return fmt.Errorf("%w: it skipped bytes", ErrProtocol)
	case f.kind == kindData:
		fresh := f.data[min(received-f.count, uint64(len(f.data))):]
		if s.in.Len()+len(fresh) > maxWindow {
			return fmt.Errorf("%w: it sent more than the window", ErrProtocol)
		}
		s.in.Write(fresh)
		s.readable.Broadcast()
	}
	return nil
}

// listener takes any byte for a sign of life, since a slow link may need long for a whole frame.
type listener struct {
	s *Stream
	c *connection
}

func (l listener) Read(p []byte) (int, error) {
	n, err := l.c.Read(p)
	l.s.mu.Lock()
	defer l.s.mu.Unlock()
	if n > 0 && l.s.conn == l.c {
		l.c.missed, l.s.heard = 0, time.Now()
		l.s.become(Up, nil)
	}
	return n, err
}

// watch asks for heartbeats and notices silence. It does no I/O, so nothing holds it up.
func (s *Stream) watch(c *connection) {
	beats := time.NewTicker(s.beat)
	defer beats.Stop()
	for {
		select {
		case <-c.drained:
			return
		case <-beats.C:
		}
		s.mu.Lock()
		if c.missed++; c.missed > missable && s.conn == c && s.state == Up {
			s.become(Silent, nil)
		}
		c.owesAck = true
		s.sendable.Broadcast()
		s.mu.Unlock()
	}
}
