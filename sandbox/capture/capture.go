// Package capture keeps a bounded part of what a program prints, to explain its
// failure. What it keeps is the program's own text, and is not trusted.
package capture

import (
	"cmp"
	"io"
	"strings"
	"sync"
)

// Head keeps the start of what is written to it. A write never fails.
type Head struct {
	// Most is how many bytes it keeps, by default 1 KiB.
	Most int
	// Next, if set, gets all that is written.
	Next io.Writer

	mu   sync.Mutex
	kept []byte
}

func (h *Head) Write(p []byte) (int, error) {
	h.mu.Lock()
	h.kept = append(h.kept, p[:min(len(p), cmp.Or(h.Most, 1<<10)-len(h.kept))]...)
	h.mu.Unlock()
	if h.Next != nil {
		_, _ = h.Next.Write(p) // a failed log must not block the program
	}
	return len(p), nil
}

func (h *Head) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return string(h.kept)
}

// Words is what was kept, on one line.
func (h *Head) Words() string { return strings.Join(strings.Fields(h.String()), " ") }

// Tail keeps the end of what is written to it. A write never fails.
type Tail struct {
	// Most is how many bytes it keeps, by default 8 KiB.
	Most int

	mu   sync.Mutex
	kept []byte
	cut  bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	most := cmp.Or(t.Most, 8<<10)
	t.cut = t.cut || len(t.kept)+len(p) > most
	t.kept = append(t.kept, p[max(0, len(p)-most):]...)
	t.kept = t.kept[max(0, len(t.kept)-most):]
	return len(p), nil
}

// Kept also reports whether anything before it was dropped.
func (t *Tail) Kept() (text string, cut bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.kept), t.cut
}

func (t *Tail) String() string {
	text, _ := t.Kept()
	return text
}
