package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	proto "github.com/coder/acp-go-sdk"
)

const (
	// maxMessage is just within what the SDK reads. At a longer line it would drop the connection, and every session with it.
	maxMessage = 10<<20 - 2
	// maxOwed is how many requests may have no answer yet. The SDK would keep any number.
	maxOwed = 1024
	// lastWords is how long answers that are on their way may take once the editor's messages have ended.
	lastWords = time.Second
)

// stream stands between the SDK and the editor. It answers the lines that the SDK
// would pass over in silence, and knows when an answer has been written.
type stream struct {
	// broken is called when the editor cannot be written to.
	broken func()
	// owed counts the requests that have no answer yet.
	owed atomic.Int64

	mu      sync.Mutex
	out     io.Writer
	waiting []mention
}

// mention waits for the first answer that holds some text.
type mention struct {
	text    []byte
	written chan struct{}
}

func newStream(out io.Writer, broken func()) *stream { return &stream{out: out, broken: broken} }

// Write takes one whole message.
func (s *stream) Write(message []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, err := s.out.Write(message)
	if err != nil {
		s.broken()
	}
	if head := headOf(message); head.method == "" {
		s.owed.Add(-1)
		s.waiting = slices.DeleteFunc(s.waiting, func(m mention) bool {
			found := bytes.Contains(message, m.text)
			if found {
				close(m.written)
			}
			return found
		})
	}
	return n, err
}

// answered is closed once the editor has been given a session's id. It would drop an update that came before.
func (s *stream) answered(id proto.SessionId) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := mention{[]byte(`"sessionId":"` + id + `"`), make(chan struct{})}
	s.waiting = append(s.waiting, m)
	return m.written
}

func (s *stream) flush() {
	for end := time.Now().Add(lastWords); s.owed.Load() > 0 && time.Now().Before(end); {
		time.Sleep(time.Millisecond)
	}
}

// screen passes on each line that is a message, and refuses the others.
func (s *stream) screen(from io.Reader, to io.Writer) error {
	for lines := bufio.NewReaderSize(from, 64<<10); ; {
		line, long, err := readLine(lines)
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		read, unreadable := envelopeOf(line)
		asks := read.ID != nil && read.Method != ""
		switch head := headOf(line); {
		case long:
			s.refuse(head.id, codeRequest, fmt.Sprintf("the message is over the limit of %d MiB", maxMessage>>20+1))
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = lines.ReadSlice('\n')
			}
		case len(line) == 0:
		case errors.As(unreadable, new(*json.SyntaxError)):
			s.refuse(nil, codeParse, "the message is not JSON")
		case unreadable != nil, head.method == "" && (head.id == nil || !head.answers):
			s.refuse(head.id, codeRequest, "the message is no request, notification or response")
		case asks && s.owed.Load() >= maxOwed:
			s.refuse(head.id, codeRequest, fmt.Sprintf("%d requests have no answer yet, which is the limit", maxOwed))
		default:
			if asks {
				s.owed.Add(1)
			}
			if _, err := to.Write(append(line, '\n')); err != nil {
				return err
			}
		}
		if err != nil {
			return err
		}
	}
}

// readLine stops within a line that is too long, which may have no end.
func readLine(from *bufio.Reader) (line []byte, long bool, err error) {
	for {
		part, err := from.ReadSlice('\n')
		if long = len(line)+len(part) > maxMessage; !long {
			line = append(line, part...)
		}
		if long || !errors.Is(err, bufio.ErrBufferFull) {
			return line, long, err
		}
	}
}

func (s *stream) refuse(id json.RawMessage, code int, why string) {
	message, _ := json.Marshal(struct { // the id was read as JSON
		Version string             `json:"jsonrpc"`
		ID      json.RawMessage    `json:"id"`
		Error   proto.RequestError `json:"error"`
	}{"2.0", id, proto.RequestError{Code: code, Message: why}})
	s.owed.Add(1)
	_, _ = s.Write(append(message, '\n')) // Write reports it
}

// envelope is a message as the SDK reads it.
type envelope struct {
	Version string              `json:"jsonrpc"`
	ID      *json.RawMessage    `json:"id"`
	Method  string              `json:"method"`
	Params  json.RawMessage     `json:"params"`
	Error   *proto.RequestError `json:"error"`
}

func envelopeOf(message []byte) (e envelope, err error) {
	err = json.Unmarshal(message, &e)
	return e, err
}

// head is what says which kind a message is.
type head struct {
	id      json.RawMessage
	method  string
	answers bool
}

// headOf reads the members of a message that may be cut short, as far as it must and can.
func headOf(message []byte) (h head) {
	members := json.NewDecoder(bytes.NewReader(message))
	if open, _ := members.Token(); open != json.Delim('{') {
		return h
	}
	for members.More() && (h.id == nil || h.method == "" && !h.answers) {
		var value json.RawMessage
		name, err := members.Token()
		if h.answers = h.answers || name == "result" || name == "error"; err != nil || members.Decode(&value) != nil {
			break
		}
		if name == "id" && string(value) != "null" {
			h.id = value
		} else if name == "method" {
			_ = json.Unmarshal(value, &h.method) // if it is not text, there is none
		}
	}
	return h
}
