package tui

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"bulkhead/cmd/bulkhead/internal/askpass"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
)

// login is a question or a notice of ssh's. A question goes before every card and dialog.
type login struct {
	askpass.Prompt
	answer func(string, error)

	line askpass.Line
	// armed is when it starts to take keys. It is zero while it is not on the screen.
	armed time.Time
	// said says that it is in the transcript.
	said bool
}

type (
	loginMsg     struct{ *login }
	loginOverMsg struct{ *login }
)

// logins is what ssh has open.
type logins struct {
	open []*login
	// muted is until when keys are dropped, as the rest of an answer whose question was withdrawn.
	muted time.Time
}

// forwardLogins hands ssh's questions to the model until the interface ends.
func (p *program) forwardLogins(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case q := <-p.Logins:
			l := &login{Prompt: q.Prompt, answer: q.Answer}
			p.tea.Send(loginMsg{l})
			context.AfterFunc(q.Open, func() { p.tea.Send(loginOverMsg{l}) })
		}
	}
}

func (p *program) stopLogins() {
	if p.StopLogins != nil {
		p.StopLogins()
	}
}

// login returns the question that is on the screen, or nil.
func (m *model) login() *login {
	at := slices.IndexFunc(m.logins.open, func(l *login) bool { return l.Kind != askpass.Notice })
	if at < 0 || m.away {
		return nil
	}
	return m.logins.open[at]
}

func (m *model) closeLogin(l *login) {
	if l.line != "" {
		m.logins.muted = m.now.Add(2 * pauseTime)
		m.say(m.view.Note("ssh no longer waits for that answer."))
	}
	m.logins.open = slices.DeleteFunc(m.logins.open, func(open *login) bool { return open == l })
}

func (m *model) answerLogin(l *login, err error) {
	text := string(l.line)
	m.do(reply(func() { l.answer(text, err) }))
	l.line = ""
	m.closeLogin(l)
}

// presentLogin starts a question's time on the screen.
func (m *model) presentLogin() {
	shown := m.login()
	for _, l := range m.logins.open {
		if l != shown {
			l.armed = time.Time{}
		} else if l.armed.IsZero() {
			l.armed = guard{shown: m.now, typed: m.guard.typed}.armedAt()
		}
		if m.look.plain() && !l.said && (l == shown || l.Kind == askpass.Notice) {
			l.said = true
			m.say(m.view.Login(l.Title(m.host()), l.Text, l.Advice(), 0))
		}
	}
	if shown != nil && m.now.Before(shown.armed) {
		m.wakeAt(shown.armed)
	}
}

// loginInput reports whether a key or paste was for a login, or is dropped on its account.
func (m *model) loginInput(msg tea.Msg) bool {
	key, _ := msg.(tea.KeyPressMsg)
	stroke, l := key.Keystroke(), m.login()
	switch {
	case m.now.Before(m.logins.muted) && stroke != "ctrl+c":
		if m.logins.muted = m.now.Add(2 * pauseTime); stroke == "enter" {
			m.logins.muted = time.Time{}
		}
		return true
	case l == nil || stroke == "ctrl+z":
		return false
	case l.armed.IsZero() || m.now.Before(l.armed):
		// Only a draft that was being written goes on. Anything else may be a secret typed too early.
		if (key.Text != "" || stroke == "backspace") && !m.composer.Empty() && m.now.Before(m.drafted.Add(pauseTime)) {
			m.typeKey(key)
		}
		l.armed = m.now.Add(pauseTime)
		return true
	}
	if paste, ok := msg.(tea.PasteMsg); ok {
		key.Text, stroke = paste.Content, ""
	}
	switch stroke {
	case "enter", "ctrl+j":
		m.answerLogin(l, nil)
	case "esc", "ctrl+c":
		m.answerLogin(l, askpass.ErrCancelled)
	case "backspace", "ctrl+h":
		l.line = l.line.Back()
	case "ctrl+u", "ctrl+w":
		l.line = ""
	default:
		l.line = l.line.Add(key.Text)
	}
	return true
}

func (m *model) drawLogin(f *frame, l *login) {
	keys := m.view.LoginKeys()
	const others = 6 // two blank rows, the link's line, the answer, the status bar, and one to spare
	f.add(m.view.Login(l.Title(m.host()), l.Text, l.Advice(), max(1, m.rows-others-len(keys)))...)
	if m.now.Before(l.armed) {
		waiting := make([]string, 1+len(keys))
		if l.armed.Sub(m.now) > sightTime {
			copy(waiting, m.quiet("Pause your typing to answer."))
		}
		f.add(waiting...)
		return
	}
	typed := show.Line(string(l.line))
	if l.Kind == askpass.Secret {
		typed = strings.Repeat("•", utf8.RuneCountInString(string(l.line)))
	}
	typed = ansi.TruncateLeft(typed, ansi.StringWidth(typed)-max(1, m.cols-6), "")
	f.place(m.view.Theme.Paint(theme.Accent, "  › ")+typed, tea.NewCursor(4+ansi.StringWidth(typed), 0))
	f.add(keys...)
}

// plainLogin shows nothing of a secret, since there the line stays in the scrollback.
func (m *model) plainLogin(l *login) frame {
	switch {
	case m.now.Before(l.armed):
		return frame{}
	case l.Kind == askpass.Secret:
		return frame{rows: []string{"Your answer (not shown): "}}
	}
	return frame{rows: []string{"Your answer: " + show.Line(string(l.line))}}
}

// notices is what ssh says and wants no answer to, such as to touch a key.
func (m *model) notices() (rows []string) {
	for _, l := range m.logins.open {
		if l.Kind == askpass.Notice {
			rows = append(rows, m.view.Login(l.Title(m.host()), l.Text, "", m.rows/3)...)
		}
	}
	return rows
}
