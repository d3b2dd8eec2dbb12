package debug

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/go-dap"

	"bulkhead/workers/internal/text"
)

// maxMessage bounds a message with its header. The library bounds only the content, at maxContent.
const maxMessage, maxContent = 5 << 20, 4 << 20

// message is any of the protocol's. Its body is decoded only where it is wanted,
// so that an adapter's own events and fields do no harm.
type message struct {
	Seq        int             `json:"seq"`
	Type       string          `json:"type"`
	Command    string          `json:"command,omitempty"`
	Arguments  json.RawMessage `json:"arguments,omitempty"`
	Event      string          `json:"event,omitempty"`
	RequestSeq int             `json:"request_seq,omitempty"`
	Success    *bool           `json:"success,omitempty"`
	Message    string          `json:"message,omitempty"`
	Body       json.RawMessage `json:"body,omitempty"`
}

// client is one conversation with an adapter.
type client struct {
	// life ends, with the reason, when the conversation cannot go on.
	life context.Context
	fail context.CancelCauseFunc
	// timeout is for one answer.
	timeout  time.Duration
	outgoing chan message

	mu      sync.Mutex
	seq     int
	waiting map[int]chan message
}

var errHungUp = errors.New("it closed the connection")

// newClient starts a conversation. heed is given each event, in order, and must not block.
func newClient(stream io.ReadWriter, timeout time.Duration, heed func(event string, body json.RawMessage)) *client {
	c := &client{timeout: timeout, outgoing: make(chan message, 16), waiting: map[int]chan message{}}
	c.life, c.fail = context.WithCancelCause(context.Background())
	go func() { c.fail(c.read(stream, heed)) }()
	go func() {
		for c.life.Err() == nil {
			select {
			case m := <-c.outgoing:
				encoded, _ := json.Marshal(m)             // its parts are JSON already
				_ = dap.WriteBaseMessage(stream, encoded) // the reader finds out too, after the last words
			case <-c.life.Done():
			}
		}
	}()
	return c
}

func (c *client) read(stream io.Reader, heed func(string, json.RawMessage)) error {
	bounded := &io.LimitedReader{R: stream}
	for in := bufio.NewReader(bounded); ; {
		bounded.N = maxMessage
		content, err := dap.ReadBaseMessage(in)
		switch _, malformed := errors.AsType[*dap.BaseProtocolError](err); {
		case errors.Is(err, dap.ErrHeaderContentTooLong), errors.Is(err, strconv.ErrRange):
			return fmt.Errorf("it sent a message of over %d MiB", maxContent>>20)
		case malformed, bounded.N == 0:
			return errors.New("it sent something that is not a message of the protocol")
		case err != nil:
			return errHungUp
		}
		var m message
		if err := json.Unmarshal(content, &m); err != nil {
			return fmt.Errorf("it sent bad JSON: %w", err)
		}
		switch m.Type {
		case "event":
			heed(m.Event, m.Body)
		case "response":
			c.mu.Lock()
			if answer, ok := c.waiting[m.RequestSeq]; ok {
				answer <- m
				delete(c.waiting, m.RequestSeq)
			}
			c.mu.Unlock()
		case "request":
			c.post(message{Type: "response", RequestSeq: m.Seq, Command: m.Command, Success: new(false), Message: "not supported"})
		}
	}
}

// post queues a message, and returns where the answer to a request will come.
func (c *client) post(m message) <-chan message {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seq++
	answer := make(chan message, 1)
	if m.Seq = c.seq; m.Type == "request" {
		c.waiting[m.Seq] = answer
	}
	select {
	case c.outgoing <- m:
	default:
		c.fail(errors.New("it does not read what it is sent"))
	}
	return answer
}

// send makes a request without waiting for its answer.
func send[A any](c *client, command string, arguments A) <-chan message {
	encoded, _ := json.Marshal(arguments) // they are the library's types
	return c.post(message{Type: "request", Command: command, Arguments: encoded})
}

// ask makes a request, and returns the body of its answer. An adapter that takes too long has failed.
func ask[R, A any](ctx context.Context, c *client, command string, arguments A) (body R, err error) {
	var m message
	select {
	case m = <-send(c, command, arguments):
	case <-time.After(c.timeout):
		c.fail(fmt.Errorf("it did not answer %s within %v", command, c.timeout))
		return body, context.Cause(c.life)
	case <-c.life.Done():
		return body, context.Cause(c.life)
	case <-ctx.Done():
		return body, context.Cause(ctx)
	}
	if err := m.refusal(); err != nil || len(m.Body) == 0 {
		return body, err
	}
	if err := json.Unmarshal(m.Body, &body); err != nil {
		return body, fmt.Errorf("the debug adapter's answer to %s is malformed: %w", command, err)
	}
	return body, nil
}

// refusal is the error that a response stands for, if any.
func (m message) refusal() error {
	if m.Success != nil && *m.Success {
		return nil
	}
	var body dap.ErrorResponseBody
	if json.Unmarshal(m.Body, &body) == nil && body.Error != nil && body.Error.Format != "" {
		var pairs []string
		for name, value := range body.Error.Variables {
			pairs = append(pairs, "{"+text.Clip(name, 80)+"}", text.Clip(value, maxResult))
		}
		m.Message = strings.NewReplacer(pairs...).Replace(text.Clip(body.Error.Format, maxResult))
	}
	return errors.New(clip(cmp.Or(strings.TrimSpace(m.Message), "the debug adapter refused the request"), maxResult))
}
