package browser

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"bulkhead/workers/internal/text"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
)

// maxMessage bounds one message from Chromium. The tree of a page with about 80,000 elements fits.
const maxMessage = 64 << 20

var errEnded = errors.New("Chromium ended")

// message is any that Chromium sends: an answer has an ID, and an event a Method.
type message struct {
	ID      int64            `json:"id"`
	Session target.SessionID `json:"sessionId"`
	Method  string           `json:"method"`
	Params  json.RawMessage  `json:"params"`
	Result  json.RawMessage  `json:"result"`
	Error   *refusal         `json:"error"`
}

// refusal is Chromium's answer to a command that it could not carry out.
type refusal struct {
	Message string `json:"message"`
}

func (r *refusal) Error() string { return text.Shorten(r.Message, 300) }

// pipe speaks the DevTools protocol: JSON messages, each ended by a zero byte.
type pipe struct {
	// life ends with the pipe, and its cause says why.
	life context.Context
	end  context.CancelCauseFunc
	out  chan []byte

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan message
}

func newPipe() *pipe {
	p := &pipe{out: make(chan []byte), waiting: map[int64]chan message{}}
	p.life, p.end = context.WithCancelCause(context.Background())
	return p
}

// write keeps a Chromium that does not read from holding up a caller.
func (p *pipe) write(to io.Writer) {
	for {
		select {
		case <-p.life.Done():
			return
		case line := <-p.out:
			if _, err := to.Write(line); err != nil {
				p.end(errEnded)
			}
		}
	}
}

// read hands events to handle in order, which must not wait for an answer.
func (p *pipe) read(from io.Reader, handle func(message)) {
	lines := bufio.NewScanner(from)
	lines.Buffer(make([]byte, 64<<10), maxMessage)
	searched := 0 // a long message comes in many reads
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		at := bytes.IndexByte(data[searched:], 0)
		if at < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		at, searched = at+searched, 0
		return at + 1, data[:at], nil
	})
	for p.life.Err() == nil && lines.Scan() {
		var m message
		if err := json.Unmarshal(lines.Bytes(), &m); err != nil {
			p.end(errors.New("Chromium sent something that is not the DevTools protocol"))
		} else if m.ID == 0 {
			handle(m)
		} else if answer := p.forget(m.ID); answer != nil {
			answer <- m
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		p.end(fmt.Errorf("the page made Chromium send over %d MiB at once", maxMessage>>20))
	}
	p.end(errEnded)
}

func (p *pipe) forget(id int64) chan message {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer delete(p.waiting, id)
	return p.waiting[id]
}

// session is one tab's end of the pipe, or with no id the browser's own.
type session struct {
	*pipe
	id target.SessionID
}

// send writes a command, and returns what waits for its result.
func send[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) (wait func() (R, error)) {
	answer := make(chan message, 1)
	s.mu.Lock()
	s.lastID++
	id := s.lastID
	s.waiting[id] = answer
	s.mu.Unlock()

	line, err := json.Marshal(struct {
		ID      int64            `json:"id"`
		Session target.SessionID `json:"sessionId,omitempty"`
		Method  string           `json:"method"`
		Params  P                `json:"params"`
	}{id, s.id, command.Method, params})
	if err == nil && ctx.Err() == nil {
		select {
		case s.out <- append(line, 0):
		case <-ctx.Done():
		case <-s.life.Done():
		}
	}
	return func() (result R, _ error) {
		defer s.forget(id)
		if err != nil {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, context.Cause(ctx)
		case <-s.life.Done():
			return result, context.Cause(s.life)
		case m := <-answer:
			if m.Error != nil {
				return result, m.Error
			}
			err := json.Unmarshal(m.Result, &result)
			return result, err
		}
	}
}

// ask sends a command, and waits for its result.
func ask[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) (R, error) {
	return send(ctx, s, command, params)()
}

// post sends a command, and leaves the wait for its answer to a group.
func post[P, R any](answered *sync.WaitGroup, s session, command cdp.Command[P, R], params P) {
	wait := send(s.life, s, command, params)
	answered.Go(func() { _, _ = wait() })
}

// tell is ask for a command whose result is of no use.
func tell[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) error {
	_, err := ask(ctx, s, command, params)
	return err
}

// on calls handle if the message is this event.
func on[E any](m message, event cdp.Event[E], handle func(E)) {
	if m.Method != event.Method {
		return
	}
	var params E
	if json.Unmarshal(m.Params, &params) == nil {
		handle(params)
	}
}
