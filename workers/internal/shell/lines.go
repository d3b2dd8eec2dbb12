package shell

import (
	"bytes"
	"io"
	"sync"
	"time"

	"bulkhead/workers/internal/shell/denial"
)

const (
	// bulk is the least size of a read that may have been cut by a buffer's end.
	bulk = 512
	// patience is how long the unfinished line of such a read waits for its rest.
	patience = 50 * time.Millisecond
	// longestHeld is the longest unfinished line that waits.
	longestHeld = 16 << 10
)

// wholeLines sends bulk output in pieces that end at a line's end, because the
// supervisor redacts each piece by itself. Keys' echoes and prompts are small,
// and never wait. It blocks while the other side is behind, and so does the command.
type wholeLines struct {
	send func([]byte) error

	mu    sync.Mutex
	held  []byte
	timer *time.Timer
}

func (w *wholeLines) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
	w.held = append(w.held, p...)
	end := bytes.LastIndexByte(w.held, '\n') + 1
	if len(w.held)-end > longestHeld {
		from := len(w.held) - longestHeld
		if end = from + bytes.LastIndexAny(w.held[from:], " \t,\"'\x00") + 1; end == from {
			end = len(w.held)
		}
	} else if len(p) < bulk && len(p) == len(w.held) {
		end = len(w.held)
	}
	err := w.release(end)
	if len(w.held) > 0 {
		w.timer = time.AfterFunc(patience, w.flush)
	}
	return len(p), err
}

func (w *wholeLines) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.release(len(w.held)) // the next write fails too
}

func (w *wholeLines) release(end int) error {
	if end == 0 {
		return nil
	}
	err := w.send(w.held[:end])
	w.held = w.held[:copy(w.held, w.held[end:])]
	return err
}

// ending keeps the end of several streams, for hints.
type ending struct {
	mu   sync.Mutex
	tail []byte
}

func (e *ending) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.tail = keepEnd(e.tail, p, denial.Window)
	return len(p), nil
}

func (e *ending) text() []byte {
	e.mu.Lock()
	defer e.mu.Unlock()
	var text bytes.Buffer
	_, _ = io.Copy(&plainText{to: &text}, bytes.NewReader(e.tail))
	return text.Bytes()
}

// keepEnd appends p to tail. It keeps at least the last size bytes, and under three times that.
func keepEnd(tail, p []byte, size int) []byte {
	if len(p) >= size {
		tail, p = tail[:0], p[len(p)-size:]
	} else if len(tail) > 2*size {
		tail = tail[:copy(tail, tail[len(tail)-size:])]
	}
	return append(tail, p...)
}
