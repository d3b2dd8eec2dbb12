package composer

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/supervisor/api"
)

// Kind says what a submission is.
type Kind uint8

// The kinds.
const (
	Prompt  Kind = iota // Text goes to the model, with Attach.
	Slash               // Text, with its slash, is for slash.Run.
	Shell               // Text, less its !, runs in the sandbox.
	Outside             // Text, less its !!, runs with no sandbox.
)

func (k Kind) marker() string { return [...]string{Slash: "/", Shell: "!", Outside: "!!"}[k] }

// Submission is the message for what the user has sent. They arrive in order.
type Submission struct {
	Kind   Kind
	Text   string
	Attach []api.Attachment
	// Shown is the text as the user saw it, with its ! and with pastes folded. It is not yet safe to show.
	Shown string
	// Goal, if any, becomes the standing goal as the prompt is sent. The composer never sets it.
	Goal string

	foreign []string
}

// line is what the user would type to send it again.
func (s Submission) line() string {
	switch {
	case s.Kind == Shell && strings.HasPrefix(s.Text, "!"):
		return "! " + s.Text
	case s.Kind == Shell, s.Kind == Outside:
		return s.Kind.marker() + s.Text
	}
	return s.Text
}

// refused is a submission whose attachments could not be read. unsaved is one that is missing from the history.
type (
	refused struct {
		submission Submission
		err        error
	}
	unsaved struct{ err error }
)

// marked is the kind that the start of the draft asks for. Only what the user typed counts.
func (m *Model) marked() Kind {
	for _, kind := range []Kind{Outside, Shell, Slash} {
		if strings.HasPrefix(m.buffer.Typed(), kind.marker()) {
			return kind
		}
	}
	return Prompt
}

func (m *Model) kind(text string) Kind {
	kind := m.marked()
	// Until all commands are known, slash.Run decides.
	if kind == Slash && (!slash.Shaped(text) || m.offer.complete() && !m.offer.table.IsCommand(text)) {
		return Prompt
	}
	return kind
}

func (m *Model) submit() tea.Cmd {
	if m.size() > api.MaxPrompt {
		m.tell(errTooLong)
		return nil
	}
	text, images := m.unfold(fold.sent), m.images()
	s := Submission{Kind: m.kind(text), Text: text, Shown: m.unfold(fold.label), foreign: m.foreign}
	var mentions []mention
	switch s.Kind {
	case Shell, Outside:
		s.Text = strings.TrimLeft(text[len(s.Kind.marker()):], " ")
	case Prompt:
		mentions = findMentions(m.buffer.Text(), m.foreign)
	}
	if strings.TrimSpace(s.Text) == "" {
		return nil
	}
	if s.Kind != Prompt && len(images) > 0 {
		m.notice = "an image goes only with a prompt, not with a command"
		return nil
	}
	for _, image := range images {
		s.Attach = append(s.Attach, api.Attachment{Name: image.name, Image: image.image})
	}
	remembered := entry{Version: historyVersion, Text: m.unfold(func(f fold) string { return f.text }), Command: s.Kind != Prompt}
	if remembered.Command {
		remembered.Text = s.line()
	}
	fresh := m.history.add(remembered)
	m.draft = draft{}

	workspace, earlier, sent := m.workspace, m.sent, make(chan struct{})
	m.sent = sent
	if show.Host(workspace) != "" {
		s.Attach, mentions = append(s.Attach, attachRemote(m.offer.files, mentions, len(s.Attach))...), nil
	}
	var problem error
	return tea.Sequence(func() tea.Msg {
		if earlier != nil {
			<-earlier
		}
		if fresh && workspace != "" {
			problem = saveHistory(workspace, remembered)
		}
		attached, err := attach(workspace, mentions)
		if err != nil {
			return refused{s, fmt.Errorf("nothing was sent: %w", err)}
		}
		s.Attach = append(s.Attach, attached...)
		return s
	}, func() tea.Msg {
		close(sent)
		return unsaved{problem}
	})
}

// Restore puts a submission back, before anything that is written, as when a queued one is taken back.
func (m *Model) Restore(s Submission) {
	text := s.line()
	var images []fold
	for _, a := range s.Attach {
		if a.Image != nil {
			images = append(images, fold{name: a.Name, image: a.Image})
		}
	}
	typed := min(len(s.Kind.marker()), len(text))
	packed := m.repack(text, typed, images)
	if rest := m.buffer.Text(); rest != "" {
		// Joined to other text it is a prompt, or that text would run too.
		packed, typed = packed+"\n"+rest, 0
	}
	m.foreign = append(m.foreign, s.foreign...)
	m.buffer.Set(packed, typed)
	m.hush()
}
