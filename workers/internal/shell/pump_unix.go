//go:build unix

package shell

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// mostBuffered is the most that the kernel holds in a pipe or a terminal.
const mostBuffered = 1 << 20

type chunk [64 << 10]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// pump copies a command's output. It cannot just read to the end, because a
// process left in the background holds the other side open.
type pump struct {
	from   *os.File
	copied chan struct{}
}

// startPump takes over from, which must be non-blocking.
func startPump(from *os.File, to io.Writer) *pump {
	p := &pump{from: from, copied: make(chan struct{})}
	go p.run(to)
	return p
}

// finish returns once all that was written before the call has been copied.
func (p *pump) finish() {
	_ = p.from.SetReadDeadline(time.Unix(1, 0)) // fails if the end was already reached
	<-p.copied
}

func (p *pump) run(to io.Writer) {
	defer p.from.Close()
	buffer := chunks.Get().(*chunk)
	var err error
	for err == nil {
		var n int
		if n, err = p.from.Read(buffer[:]); n > 0 {
			_, err = to.Write(buffer[:n])
		}
	}
	open := errors.Is(err, os.ErrDeadlineExceeded) && p.drain(to, buffer[:])
	chunks.Put(buffer)
	close(p.copied)
	if open {
		// A writer that is still there must neither block nor get SIGPIPE.
		_, _ = io.Copy(io.Discard, p.from)
	}
}

// drain copies what is waiting, without blocking, and reports whether a writer is left.
func (p *pump) drain(to io.Writer, buffer []byte) (open bool) {
	raw, err := p.from.SyscallConn()
	if err != nil || p.from.SetReadDeadline(time.Time{}) != nil {
		return false
	}
	for total := 0; total < mostBuffered; {
		var n int
		if raw.Control(func(fd uintptr) { n, err = syscall.Read(int(fd), buffer) }) != nil {
			return false
		}
		if n <= 0 {
			return errors.Is(err, syscall.EAGAIN)
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return false
		}
		total += n
	}
	return true
}
