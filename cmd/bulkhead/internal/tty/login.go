package tty

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"bulkhead/cmd/bulkhead/internal/askpass"
	"bulkhead/cmd/bulkhead/internal/show"
)

// turns shares the keyboard between a login and a command's input.
type turns struct {
	reading sync.Mutex
	// typed is when the command last got a key, in Unix nanoseconds.
	typed atomic.Int64
}

// Login puts a question of ssh's, and returns the line that is typed after it appears. The terminal may be raw.
func (t *Terminal) Login(ctx context.Context, host string, prompt askpass.Prompt) (string, error) {
	for ctx.Err() == nil && time.Since(time.Unix(0, t.typed.Load())) < pause {
		time.Sleep(glance)
	}
	t.reading.Lock()
	defer t.reading.Unlock()
	defer t.restore()
	if err := t.discard(ctx, 0); err != nil {
		return "", err
	}
	card := Style(t.file).Login(prompt.Title(host), prompt.Text, prompt.Advice())
	label := map[bool]string{true: "  Your answer (not shown): ", false: "  Your answer: "}[prompt.Kind == askpass.Secret]
	if _, err := t.file.WriteString(strings.ReplaceAll(card, "\n", "\r\n") + label); err != nil {
		return "", err
	}
	line, err := t.readLine(ctx, prompt.Kind != askpass.Secret)
	_, _ = t.file.WriteString("\r\n")
	if ctx.Err() != nil && line != "" { // the rest of it must reach no shell
		_ = t.discard(context.WithoutCancel(ctx), pause)
	}
	return string(line), err
}

// discard drops what is typed within wait, and all that follows it without a pause.
func (t *Terminal) discard(ctx context.Context, wait time.Duration) error {
	for ; ; wait = pause {
		if typed, err := t.read(ctx, wait); typed == "" || err != nil {
			return err
		}
	}
}

func (t *Terminal) readLine(ctx context.Context, echo bool) (line askpass.Line, _ error) {
	// A command may have had the terminal mark pastes.
	marks := strings.NewReplacer("\x1b[200~", "", "\x1b[201~", "")
	for {
		typed, err := t.read(ctx, glance)
		if typed = marks.Replace(typed); err != nil {
			return line, err
		} else if len(typed) > 1 && typed[0] == '\x1b' { // such as an arrow key
			continue
		}
		for _, key := range typed {
			before := line
			switch key {
			case '\r', '\n':
				return line, nil
			case '\x03', '\x1b':
				return line, askpass.ErrCancelled
			case '\x7f', '\b':
				line = line.Back()
			case '\x15', '\x17':
				line = ""
			default:
				line = line.Add(string(key))
			}
			if echo {
				was, is := show.Line(string(before)), show.Line(string(line))
				_, _ = t.file.WriteString(strings.Repeat("\b \b", len([]rune(was[min(len(was), len(is)):]))) + is[min(len(was), len(is)):])
			}
		}
	}
}

// Shared reads f, which is this terminal, and takes no key while Login asks.
func (t *Terminal) Shared(f *os.File) io.Reader { return shared{t, f} }

type shared struct {
	*Terminal
	from *os.File
}

func (s shared) Read(p []byte) (n int, err error) {
	for n == 0 && (err == nil || errors.Is(err, syscall.EINTR)) {
		var ready bool
		if ready, err = readable(s.from, time.Hour); !ready {
			continue
		}
		s.reading.Lock()
		if ready, err = readable(s.from, 0); ready {
			n, err = s.from.Read(p)
			s.typed.Store(time.Now().UnixNano())
		}
		s.reading.Unlock()
	}
	return n, err
}
