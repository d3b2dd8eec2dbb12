// Package provider speaks the three model protocols: it encodes a history as a
// request and reads a stream back as an Answer. It trusts nothing that a model
// or its server sends.
package provider

import (
	"fmt"
	"strings"

	"bulkhead/workers/agent/internal/models"
	"bulkhead/workers/sdk/wire"
)

// Config is all that stays the same from one request to the next.
type Config struct {
	Model  wire.Model
	Info   models.Info
	System string
	Tools  []wire.ToolSpec
	// CacheKey routes the requests of one session to one prompt cache.
	CacheKey string
}

// Answer is one complete reply of a model. It is stored, so its JSON is for ever.
type Answer struct {
	Parts []Part `json:"parts,omitempty"`
	Stop  Stop   `json:"stop"`
	// Thought is Chat Completions' reasoning_content, where it must go back.
	Thought string `json:"thought,omitempty"`
}

// Part is a piece of text, a call or a piece of signed reasoning.
type Part struct {
	Text string `json:"text,omitempty"`
	Call *Call  `json:"call,omitempty"`
	// Reasoning is JSON in the protocol's own form. Like all JSON in an Answer it
	// is held as a string, so that no store can change its bytes by re-encoding.
	Reasoning string `json:"reasoning,omitempty"`
	// Item and Phase are the Responses API's id and label for the part.
	Item  string `json:"item,omitempty"`
	Phase string `json:"phase,omitempty"`
}

// Call is a model's request for a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Args string `json:"args"`
	// Extra is Gemini's extra_content, which holds a thought signature.
	Extra string `json:"extra,omitempty"`
	// Problem says why the call must not run. It stands as the call's result.
	Problem string `json:"problem,omitempty"`
}

// Result is what a call came to.
type Result struct {
	ID      string
	Text    string
	IsError bool
	Images  []Image
}

// Stop is why a model stopped writing.
type Stop string

// The reasons. Calls do not have their own, because servers disagree on it.
const (
	Finished    Stop = "finished"
	OutOfTokens Stop = "max_tokens"
	OutOfRoom   Stop = "context"
	Refused     Stop = "refused"
)

// Text is all of the answer's text.
func (a Answer) Text() string {
	var texts []string
	for _, part := range a.Parts {
		if part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// Calls lists the answer's calls in order.
func (a Answer) Calls() []*Call {
	var calls []*Call
	for _, part := range a.Parts {
		if part.Call != nil {
			calls = append(calls, part.Call)
		}
	}
	return calls
}

// dialect is one protocol. Its encoders return elements of the history's array.
type dialect interface {
	// head is a request before the first prompt. The history is its last member.
	head() []byte
	prompt(text string, images []Image) []byte
	answer(Answer) [][]byte
	results([]Result) [][]byte
	// marks says that prompts and results end in a block that takes a cache mark.
	marks() bool
	decoder(*draft) decoder
}

// decoder folds the events of one stream into a draft.
type decoder interface {
	// event reports whether this event was the stream's last.
	event(data []byte) (last bool, err error)
	// finish completes the draft, or reports that the stream ended too soon.
	finish() (complete bool)
}

func newDialect(config Config) (dialect, error) {
	switch config.Model.Protocol {
	case wire.Messages:
		return messages{config}, nil
	case wire.Responses:
		return responses{config}, nil
	case wire.ChatCompletions:
		return chat{config}, nil
	}
	return nil, fmt.Errorf("the model protocol %q is not known", config.Model.Protocol)
}
