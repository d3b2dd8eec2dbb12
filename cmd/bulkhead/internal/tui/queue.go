package tui

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"bulkhead/cmd/bulkhead/internal/composer"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

func (m *model) submit(s composer.Submission) {
	switch phase := m.session.phase; {
	case m.answerTyped(s):
	case s.Kind == composer.Outside:
		m.submitOutside(s, m.look.Dumb) // such a terminal does not mark pastes
	case s.Kind == composer.Slash && m.slashes == 0 && (phase == dead || m.busy() && slash.Anytime(s.Text)):
		m.begin(s)
	default:
		if s.Kind == composer.Prompt {
			s.Attach, m.attached = append(s.Attach, m.attached...), nil
		}
		if m.queue = append(m.queue, s); phase == dead {
			m.reopen()
		}
		if m.look.plain() && (m.busy() || len(m.queue) > 1) {
			m.say(m.view.Queued([]string{s.Shown}))
		}
	}
}

func (m *model) idle() bool {
	return m.session.phase == ready && !m.busy() && m.slashes == 0 && !m.away && !m.ended
}

// advance begins what is next in the queue, if nothing else is going on.
func (m *model) advance() {
	if len(m.queue) > 0 && m.idle() {
		next := m.queue[0]
		m.queue = m.queue[1:]
		m.begin(next)
	}
}

// oversize says why the supervisor could not read a prompt, if it could not. A line past its limit would end it.
func oversize(s composer.Submission) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false) // as the client sends it
	if err := encoder.Encode(api.Request{Prompt: &s.Text, Attach: s.Attach, Order: goalOrder(s.Goal)}); err != nil || line.Len() < wire.MaxMessage {
		return err
	}
	return errors.New("nothing was sent: the message is too large\nOne takes 2 MiB of text and 7.5 MiB of images. Take some out, or send it in parts.")
}

func (m *model) begin(s composer.Submission) {
	if err := oversize(s); err != nil {
		m.queue = slices.Insert(m.queue, 0, s)
		m.takeBackAll()
		m.say(m.view.Error(err.Error()))
		return
	}
	var names []string
	for _, a := range s.Attach {
		if !a.Optional {
			names = append(names, cmp.Or(a.Path, a.Name))
		}
	}
	m.say(m.view.Prompt(s.Shown, names...))
	switch s.Kind {
	case composer.Prompt:
		m.beginTurn()
		m.turn.sent, m.offered = s, nil
		m.session.turns++
		m.do(send{Prompt: &s.Text, Attach: s.Attach, Order: goalOrder(s.Goal)})
		m.askSide(m.session.side.Prompted(m.forSide(), s.Text))
	case composer.Slash:
		m.slashes++
		m.do(runSlash(s.Text))
	case composer.Shell:
		m.beginShell(s.Text)
	}
}

// takeBack moves the latest queued message to the composer.
func (m *model) takeBack() {
	last := len(m.queue) - 1
	m.restore(m.queue[last])
	m.queue = m.queue[:last]
}

func (m *model) takeBackAll() {
	for len(m.queue) > 0 {
		m.takeBack()
	}
}

func (m *model) restore(s composer.Submission) {
	s.Attach = slices.DeleteFunc(slices.Clone(s.Attach), func(a api.Attachment) bool {
		output := isOutput(a)
		if output {
			m.attached = append(m.attached, a)
		}
		return output
	})
	if s.Goal != "" {
		m.say(m.view.Note("The goal was not set. /goal sets it."))
	}
	m.composer.Restore(s)
}

func (m *model) listFiles() {
	m.request(api.Request{Files: true}, api.EventFiles, func(e api.Event, err error) {
		if err == nil && e.Files != nil { // without them a path can still be typed
			m.run(m.composer.SetListing(*e.Files))
		}
	})
}
