// Package askpass brings ssh's questions to the console. ssh has no terminal, so it
// runs this program under another name, which asks its console over a private socket.
// A question's text may be the remote host's.
package askpass

import (
	"context"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind says what a question wants.
type Kind string

// The kinds.
const (
	// Secret wants a line that must not be shown, and Plain one that may be.
	Secret Kind = "secret"
	Plain  Kind = "plain"
	// Confirm wants yes or no.
	Confirm Kind = "confirm"
	// Notice wants nothing, and holds until it is withdrawn.
	Notice Kind = "notice"
)

const (
	maxPrompt = 8 << 10
	// maxAnswer is all that ssh reads.
	maxAnswer = 1023
)

// ErrCancelled is a refusal to answer. By its words on ssh's standard error, the launcher knows not to try again.
var ErrCancelled = errors.New("a prompt was not answered")

// Prompt is what ssh asks.
type Prompt struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
}

// NewPrompt takes the helper's argument and SSH_ASKPASS_PROMPT. ssh does not say
// whether an answer is secret, so each is, but for those to its own questions about host keys.
func NewPrompt(text, hint string) Prompt {
	p := Prompt{Secret, strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), maxPrompt)], "\uFFFD"))}
	last := p.Text[strings.LastIndexByte(p.Text, '\n')+1:]
	switch {
	case hint == "none":
		p.Kind = Notice
	case hint == "confirm":
		p.Kind = Confirm
	case p.fromHost():
	case strings.Contains(last, "(yes/no"), strings.HasPrefix(last, "Please type 'yes'"):
		p.Kind = Plain
	}
	return p
}

// fromHost reports whether ssh has marked the text as a server's own, with (USER@HOST).
func (p Prompt) fromHost() bool { return strings.HasPrefix(p.Text, "(") }

// Title says who asks.
func (p Prompt) Title(host string) string {
	if p.Kind == Notice {
		return "ssh says, to log in to " + host
	}
	return "ssh asks, to log in to " + host
}

// Advice says where the answer goes, and what form it takes.
func (p Prompt) Advice() string {
	switch {
	case p.Kind == Confirm:
		return "Type yes or no."
	case p.Kind == Secret && p.fromHost():
		return "The server wrote this question, and gets your answer."
	case p.Kind == Secret:
		return "Your answer goes to ssh, and is not kept."
	}
	return ""
}

// Question is a prompt that ssh waits on.
type Question struct {
	Prompt
	// Open ends when the question is answered or withdrawn.
	Open    context.Context
	replies chan reply
}

type reply struct {
	Text      string `json:"text"`
	Cancelled bool   `json:"cancelled,omitempty"`
}

// Answer never blocks, and only its first call counts. With an error, the login ends.
func (q *Question) Answer(text string, err error) {
	r := reply{Text: text}
	if err != nil {
		r = reply{Cancelled: true}
	}
	select {
	case q.replies <- r:
	default:
	}
}

// Line is an answer that is being typed.
type Line string

// Add appends what is not a control character, as far as ssh would read it.
func (l Line) Add(text string) Line {
	for _, r := range text {
		if !unicode.IsControl(r) && len(l)+utf8.RuneLen(r) <= maxAnswer {
			l += Line(r)
		}
	}
	return l
}

// Back drops the last character.
func (l Line) Back() Line {
	_, size := utf8.DecodeLastRuneInString(string(l))
	return l[:len(l)-size]
}
