// Package scripted is a model server that follows a script. It speaks Anthropic
// Messages, OpenAI Responses and Chat Completions, always streamed, and rejects
// the requests that those APIs reject. The demo, the tests and the benchmarks
// use it. It trusts its script and nothing in a request.
package scripted

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

// Protocol is a model API, under the name that --provider gives it.
type Protocol string

// The protocols.
const (
	Messages  Protocol = "anthropic"
	Responses Protocol = "openai"
	Chat      Protocol = "compatible"
)

// Protocols lists them all.
func Protocols() []Protocol { return []Protocol{Messages, Responses, Chat} }

// KeyVariable names the environment variable that holds the provider's key.
func (p Protocol) KeyVariable() string {
	switch p {
	case Messages:
		return "ANTHROPIC_API_KEY"
	case Responses:
		return "OPENAI_API_KEY"
	default:
		return "BULKHEAD_API_KEY"
	}
}

// Flags points bulkhead at a server for this protocol whose origin is url.
func (p Protocol) Flags(url string) []string {
	if p != Messages {
		url += "/v1"
	}
	return []string{"--provider", string(p), "--model", "scripted", "--base-url", url}
}

// Request is what the model was asked, in the same form for every protocol.
type Request struct {
	Protocol Protocol
	Model    string
	System   string
	Tools    []Tool
	// Prompts, Answers and Calls are the history, each oldest first.
	Prompts []string
	Answers []string
	Calls   []Call
	// Notes are Bulkhead's own messages, which Prompts leaves out.
	Notes []string
	// SentBack says that the request ends with the finish check's note.
	SentBack bool
	// Images holds those of every prompt and result.
	Images [][]byte

	Path   string
	Header http.Header
	Body   []byte
	// Arrived is when the body had been read, before any check of it.
	Arrived time.Time
	// Answered is when the reply, already built, began to be written. It is set in Server.Requests.
	Answered time.Time
	// Rejected says why the request never reached the script. It is set in Server.Requests.
	Rejected string
}

// Last is the latest call with its result, or the zero Call.
func (r *Request) Last() Call {
	if len(r.Calls) == 0 {
		return Call{}
	}
	return r.Calls[len(r.Calls)-1]
}

// Offers reports whether the model may call the named tool.
func (r *Request) Offers(name string) bool {
	return slices.ContainsFunc(r.Tools, func(t Tool) bool { return t.Name == name })
}

// Tool is a function that the model is offered.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// Call is a tool call. In a request it comes with its result.
type Call struct {
	// ID may be left empty in a reply.
	ID   string
	Name string
	// Args is sent as it is, so it may be empty or broken.
	Args   string
	Result string
	// IsError is only ever set by Messages: the other protocols have no such mark.
	IsError bool
}

// Use is a call whose arguments are args, as JSON.
func Use[T any](tool string, args T) Call { return Call{Name: tool, Args: encode(args)} }

// Fault is a way for a stream to go wrong, after its content and before its end.
type Fault uint8

// The faults.
const (
	// Cut drops the connection.
	Cut Fault = iota + 1
	// Unfinished ends the response in good order, with no stop event.
	Unfinished
	// Stall sends nothing more until the client leaves or the server closes.
	Stall
	// Overloaded sends the protocol's error event.
	Overloaded
)

// Reply is what the model does.
type Reply struct {
	Reasoning string
	Text      string
	Calls     []Call
	// OutOfTokens gives the output limit as the reason for stopping.
	OutOfTokens bool
	// Usage is estimated from the sizes if it is zero.
	Usage Usage
	Fault Fault

	// Status, if set, makes the reply an HTTP error with Text as its message.
	Status int
	// Header is added to the response, for example Retry-After.
	Header http.Header
	// Raw, if set, is sent in place of the event stream.
	Raw string
}

// Usage counts tokens. Input excludes those read from the cache.
type Usage struct{ Input, Cached, Output int }

// Say is a final answer.
func Say(text string) Reply { return Reply{Text: text} }

// Do is a reply that makes these calls at once.
func Do(calls ...Call) Reply { return Reply{Calls: calls} }

// Fail is an HTTP error.
func Fail(status int, message string) Reply { return Reply{Status: status, Text: message} }

// Script is the model. A server runs it for one request at a time, and only
// for requests that passed every check.
type Script func(*Request) Reply

// Steps gives each reply to one request, in order, and then status 400.
func Steps(replies ...Reply) Script {
	var asked atomic.Int64
	return func(*Request) Reply {
		n := int(asked.Add(1))
		if n > len(replies) {
			return Fail(http.StatusBadRequest, fmt.Sprintf("the script has %d steps, and this is request %d", len(replies), n))
		}
		return replies[n-1]
	}
}
