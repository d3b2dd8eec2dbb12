package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"
)

const (
	cacheMark = `,"cache_control":{"type":"ephemeral"}`
	// blockEnd closes a message's last block, its content and the message.
	blockEnd = `}]}`
	// requestEnd closes the history and the request.
	requestEnd = `]}`
)

// Transcript is a request that only grows. Each entry is encoded once, and each
// request is by construction an extension of the one before, cache marks aside.
type Transcript struct {
	config  Config
	dialect dialect
	body    []byte
	started bool
	// asked is where the last prompt or result can take a cache mark, and cached
	// is where the request before the last answer had its own. Marking both finds
	// the cache however many blocks lie between them.
	asked, cached int
}

// NewTranscript starts a request with no history.
func NewTranscript(config Config) (*Transcript, error) {
	dialect, err := newDialect(config)
	if err != nil {
		return nil, err
	}
	head := bytes.TrimSuffix(dialect.head(), []byte(requestEnd))
	started := !bytes.HasSuffix(head, []byte("["))
	return &Transcript{config: config, dialect: dialect, body: head, started: started}, nil
}

// AddPrompt adds what the user said.
func (t *Transcript) AddPrompt(text string, images ...Image) {
	t.add(t.dialect.prompt(orElse(text, "(empty message)"), images))
	t.asked = len(t.body) - len(blockEnd)
}

// AddAnswer adds an answer together with a result for each of its calls.
func (t *Transcript) AddAnswer(answer Answer, results []Result) {
	if len(answer.Parts) == 0 {
		return
	}
	t.cached = t.asked
	t.add(t.dialect.answer(answer)...)
	if len(results) > 0 {
		t.add(t.dialect.results(results)...)
		t.asked = len(t.body) - len(blockEnd)
	}
}

// Size is the length of the request in bytes, less its cache marks and ending.
func (t *Transcript) Size() int { return len(t.body) }

func (t *Transcript) add(elements ...[]byte) {
	for _, element := range elements {
		if cap(t.body)-len(t.body) <= len(element) {
			// By itself append adds only a quarter, and so copies a long history five times over.
			t.body = slices.Grow(t.body, len(t.body)+len(element)+1)
		}
		if t.started {
			t.body = append(t.body, ',')
		}
		t.body, t.started = append(t.body, element...), true
	}
}

// request returns a way to read the request as it is now, with no copy made.
func (t *Transcript) request() (open func() io.Reader, size int) {
	var pieces [][]byte
	from := 0
	for _, at := range []int{t.cached, t.asked} {
		if t.dialect.marks() && at > from {
			pieces, from = append(pieces, t.body[from:at], []byte(cacheMark)), at
		}
	}
	pieces = append(pieces, t.body[from:], []byte(requestEnd))
	for _, piece := range pieces {
		size += len(piece)
	}
	return func() io.Reader {
		readers := make([]io.Reader, len(pieces))
		for i, piece := range pieces {
			readers[i] = bytes.NewReader(piece)
		}
		return io.MultiReader(readers...)
	}, size
}

// encode marshals one of this package's own structs. Raw JSON in them has been
// checked already, so a failure is a bug.
func encode[T any](value T) []byte {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(data.Bytes(), []byte("\n"))
}

// orElse replaces blank text, which some APIs reject.
func orElse(text, instead string) string {
	if strings.TrimSpace(text) == "" {
		return instead
	}
	return text
}

func (r Result) text() string { return orElse(r.Text, "(no output)") }

// labelled is the result's text for protocols that have no error flag.
func (r Result) labelled() string {
	if r.IsError {
		return "Error: " + cmp.Or(r.Text, "the call failed")
	}
	return r.text()
}

type cacheControl struct {
	Type string `json:"type"`
}

type textBlock struct {
	Type  string        `json:"type"`
	Text  string        `json:"text"`
	Cache *cacheControl `json:"cache_control,omitempty"`
}

func plainText(text string) []textBlock { return []textBlock{{Type: "text", Text: text}} }

func cachedText(text string) []textBlock {
	return []textBlock{{"text", text, &cacheControl{"ephemeral"}}}
}

// message has its content last, which is where a cache mark goes.
type message[C any] struct {
	Role       string `json:"role"`
	ToolCallID string `json:"tool_call_id,omitempty"`
	Content    C      `json:"content"`
}
