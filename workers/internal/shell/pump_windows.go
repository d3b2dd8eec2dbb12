package shell

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	// lastFrame is how long an output has to end by itself. A terminal draws for the last time after its command has ended.
	lastFrame = 500 * time.Millisecond
	// mostDrained bounds what is taken after that from a writer that never pauses.
	mostDrained = 1 << 20
)

// pump copies a command's output. It cannot just read to the end, because a
// process left in the background holds the other side open.
type pump struct {
	from      *os.File
	finishing atomic.Bool
	// stopped closes when no read is to be cancelled any more.
	stopped, copied chan struct{}
}

// startPump takes over from.
func startPump(from *os.File, to io.Writer) *pump {
	p := &pump{from: from, stopped: make(chan struct{}), copied: make(chan struct{})}
	go p.run(to)
	return p
}

// finish returns once all that was written before the call has been copied.
func (p *pump) finish() {
	select {
	case <-p.copied:
	case <-time.After(lastFrame):
		p.finishing.Store(true)
		breakOff(p.from, p.stopped)
		<-p.copied
	}
}

func (p *pump) run(to io.Writer) {
	defer p.from.Close()
	buffer := make([]byte, 64<<10)
	pass := func() (int, error) {
		n, err := p.from.Read(buffer)
		if errors.Is(err, windows.ERROR_OPERATION_ABORTED) || errors.Is(err, os.ErrClosed) && p.finishing.Load() {
			err = nil // Go words a cancelled read of a pipe as the second
		}
		if n > 0 {
			_, err = to.Write(buffer[:n])
		}
		return n, err
	}
	var err error
	for err == nil && !p.finishing.Load() {
		_, err = pass()
	}
	close(p.stopped)
	for total, n := 0, 0; err == nil && total < mostDrained && p.waiting(); total += n {
		n, err = pass()
	}
	close(p.copied)
	for err == nil { // a writer that is still there must neither block nor fail
		to = io.Discard
		_, err = pass()
	}
}

// waiting reports whether a read would not block.
func (p *pump) waiting() bool {
	var count uint32
	ok, _, _ := kernel32.NewProc("PeekNamedPipe").Call(p.from.Fd(), 0, 0, 0, uintptr(unsafe.Pointer(&count)), 0)
	return ok != 0 && count > 0
}
