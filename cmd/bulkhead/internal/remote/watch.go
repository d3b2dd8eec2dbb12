package remote

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"bulkhead/cmd/bulkhead/internal/askpass"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/sandbox"
)

// ErrCtrlC is the cause of an interrupt by someone who is there to wait for the link.
var ErrCtrlC = fmt.Errorf("interrupted: %w", context.Canceled)

// Screen is the standard error of a command that prints lines.
type Screen interface {
	// Lines prints safe text, which may be empty, and leaves the cursor at the start of an empty line.
	Lines(text string)
	// Status shows a passing line, and reports whether it could.
	Status(text string) bool
}

// Watch shows the link, and ssh's questions, for a command that prints lines. All
// but Due and Keyboard belong to the one goroutine that prints. A nil Watch is that of a local workspace.
type Watch struct {
	host  string
	style func() show.Style
	// terminal is nil if there is none.
	terminal *tty.Terminal
	due      chan func(Screen)
	life     context.Context

	link Link
	// said is the summary that was last printed, and passing says that the status line is ours.
	said    string
	passing bool
	// connected says that the link has been up.
	connected bool
	// unanswered explains a first login that failed for want of a terminal.
	unanswered error
}

// NewWatch watches until ctx ends. terminal and questions may be nil.
func NewWatch(ctx context.Context, host string, terminal *tty.Terminal, questions <-chan *askpass.Question, style func() show.Style) *Watch {
	w := &Watch{host: host, style: style, terminal: terminal, due: make(chan func(Screen)), life: ctx}
	go func() {
		for {
			select {
			case q := <-questions:
				w.later(func(s Screen) { w.ask(q, s) })
			case <-ctx.Done():
				return
			}
		}
	}()
	return w
}

// Due delivers what must be done with the screen. It may take as long as the user does.
func (w *Watch) Due() <-chan func(Screen) {
	if w == nil {
		return nil
	}
	return w.due
}

func (w *Watch) later(act func(Screen)) {
	select {
	case w.due <- act:
	case <-w.life.Done():
	}
}

// Keyboard is the terminal on which ssh's questions are asked, or nil.
func (w *Watch) Keyboard() *tty.Terminal { return w.terminal }

// Hear shows news.
func (w *Watch) Hear(news sandbox.RemoteNews, s Screen) {
	if w == nil {
		return
	}
	w.connected = w.connected || news.State == sandbox.Up
	switch message, weight := w.link.Hear(news, time.Now()); {
	case message == "":
	case weight == Note:
		s.Lines(w.style().Note(message))
	case weight == Warning:
		s.Lines(w.style().Warning(message))
	default:
		s.Lines(w.style().Error(message))
	}
	if line, changes := w.link.Passing(time.Now()); line == "" && !changes.IsZero() {
		time.AfterFunc(time.Until(changes), func() { w.later(w.draw) })
	}
	w.draw(s)
}

func (w *Watch) draw(s Screen) {
	line, _ := w.link.Passing(time.Now())
	summary, was := w.link.Summary(time.Now()), w.passing
	switch w.passing = summary != "" && s.Status(w.link.Bar()+line); {
	case w.passing:
	case summary != "" && summary != w.said:
		w.said = summary
		s.Lines(w.style().Note(summary))
	case was:
		s.Lines("")
	}
}

// Where is empty for a local workspace.
func (w *Watch) Where() show.Where {
	if w == nil {
		return ""
	}
	return w.style().Where
}

// Down reports whether the link is.
func (w *Watch) Down() bool { return w != nil && w.link.Down() }

// Delayed is the line for a first Ctrl-C while the link is down.
func (w *Watch) Delayed() string {
	return w.style().Note(w.link.Delayed() + " Press Ctrl-C again to leave now.")
}

// Explain replaces the failure of a login whose question nobody could answer.
func (w *Watch) Explain(err error) error {
	if w == nil || err == nil || w.unanswered == nil {
		return err
	}
	return w.unanswered
}

func (w *Watch) ask(q *askpass.Question, s Screen) {
	switch {
	case q.Kind == askpass.Notice:
		s.Lines(w.style().Login(q.Title(w.host), q.Text, ""))
	case w.terminal == nil:
		err := fmt.Errorf("cannot log in to %s: ssh has a question, and there is no terminal to ask on\n%s\n"+
			"Run this on a terminal, or see that `ssh %s` asks nothing: accept the host's key once, and keep yours in ssh-agent.",
			w.host, "| "+strings.ReplaceAll(q.Text, "\n", "\n| "), w.host)
		if q.Answer("", err); q.Kind == askpass.Confirm || w.connected { // the command goes on
			s.Lines(w.style().Warning(err.Error()))
		} else {
			w.unanswered = err
		}
	default:
		s.Lines("")
		ctx, stop := signal.NotifyContext(q.Open, os.Interrupt, syscall.SIGTERM)
		defer stop()
		if text, err := w.terminal.Login(ctx, w.host, q.Prompt); err != nil {
			q.Answer("", askpass.ErrCancelled)
		} else {
			q.Answer(text, nil)
		}
	}
}

// Stderr is a Screen that nothing else draws on.
type Stderr struct {
	File *os.File
	// Redraw says that a line on it may be erased.
	Redraw    bool
	hasStatus bool
}

const eraseLine = "\r\x1b[K"

// Lines is Screen's.
func (s *Stderr) Lines(text string) {
	if s.hasStatus {
		text, s.hasStatus = eraseLine+text, false
	}
	_, _ = s.File.WriteString(text) // the command goes on without it
}

// Status is Screen's.
func (s *Stderr) Status(text string) bool {
	if s.Redraw {
		s.Lines(tty.Style(s.File).Status(text))
		s.hasStatus = true
	}
	return s.Redraw
}
