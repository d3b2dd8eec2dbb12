package debug

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"bulkhead/workers/internal/text"
)

// maxOutput is how much of the start, and of the end, of a program's output one result shows.
const maxOutput = 4 << 10

// output keeps what has been printed since the last result.
type output struct {
	mu         sync.Mutex
	head, tail []byte
	total      int64
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.total += int64(len(p))
	fits := min(len(p), maxOutput-len(o.head))
	o.head, o.tail = append(o.head, p[:fits]...), append(o.tail, p[fits:]...)
	o.tail = o.tail[max(0, len(o.tail)-maxOutput):]
	return len(p), nil
}

// settle gives output, which comes by another way than the news of a stop, a moment to catch up.
func (o *output) settle() {
	last := int64(-1)
	for range 10 {
		o.mu.Lock()
		now := o.total
		o.mu.Unlock()
		if now == last {
			return
		}
		last = now
		time.Sleep(25 * time.Millisecond)
	}
}

// take returns it under a heading, or nothing.
func (o *output) take() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	printed := string(o.head)
	if skipped := o.total - int64(len(o.head)+len(o.tail)); skipped > 0 {
		printed += fmt.Sprintf("\n[%d bytes left out]\n", skipped)
	}
	printed = strings.TrimRight(printed+string(o.tail), "\r\n")
	if o.head, o.tail, o.total = nil, nil, 0; printed == "" {
		return ""
	}
	return "Output:\n" + text.Valid(printed)
}
