package shell

import (
	"fmt"
	"os"
	"strings"
	"sync"
)

// logPart is the size at which a job's log is set aside as its ".1", over the one before.
const logPart = 8 << 20

// jobLog takes a background job's output: what is unread in memory, up to a
// budget, and the latest 8 to 16 MiB on disk. It is safe for concurrent use.
type jobLog struct {
	path   string
	budget int

	mu     sync.Mutex
	plain  plainText
	frames lastFrames
	file   *os.File
	size   int
	// unread is the end of the fresh bytes that have come since the last look.
	unread []byte
	fresh  int64
}

func newJobLog(dir string, budget int) (*jobLog, error) {
	file, err := os.CreateTemp(dir, "job-*.log")
	if err != nil {
		return nil, fmt.Errorf("cannot make a log file: %w", err)
	}
	l := &jobLog{path: file.Name(), budget: budget, file: file}
	l.plain.to, l.frames.to = &l.frames, l
	return l, nil
}

func (l *jobLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.plain.Write(p)
}

// add goes on if the disk fails, since the job must not.
func (l *jobLog) add(p []byte) {
	l.unread, l.fresh = keepEnd(l.unread, p, l.budget), l.fresh+int64(len(p))
	if l.size >= logPart {
		l.file.Close()
		_ = os.Rename(l.path, l.path+".1")
		l.file, _ = os.Create(l.path)
		l.size = 0
	}
	if len(p) > 0 {
		n, _ := l.file.Write(p)
		l.size += n
	}
}

// Count says how often text is in the output since the last look, as far as that is kept.
func (l *jobLog) Count(text string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Count(string(l.unread)+string(l.frames.line), text)
}

// Look returns the output since the last look.
func (l *jobLog) Look() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.frames.flush() // a prompt has no line end
	text, fresh := strings.ToValidUTF8(string(l.unread), "\uFFFD"), l.fresh
	l.unread, l.fresh = nil, 0
	switch {
	case fresh == 0:
		return "(no new output)"
	case fresh >= int64(l.budget) || len(text) > l.budget:
		text = fmt.Sprintf("[This is the end of %d new bytes. The job's log is %s ]\n", fresh, l.path) + lastLines(text, l.budget)
	}
	return strings.TrimSuffix(text, "\n")
}

// Close ends the writing.
func (l *jobLog) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.frames.flush()
	l.file.Close()
}

func (l *jobLog) remove() {
	os.Remove(l.path)
	os.Remove(l.path + ".1")
}
