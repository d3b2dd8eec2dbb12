// Package served is a client of `bulkhead serve`, for tests and benchmarks.
package served

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"bulkhead/supervisor/api"
)

// Client is one token's.
type Client struct {
	URL, Token string
	HTTP       *http.Client
}

// Event is one of a session's, with the JSON that it came as.
type Event struct {
	ID int64 `json:"id"`
	api.Event
	JSON []byte `json:"-"`
}

// Request is for a path under /api/v1, with a body of JSON unless that is empty.
func (c Client) Request(ctx context.Context, method, path, body string) (*http.Request, error) {
	r, err := http.NewRequestWithContext(ctx, method, c.URL+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if c.Token != "" {
		r.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if body != "" {
		r.Header.Set("Content-Type", "application/json")
	}
	return r, nil
}

// Do returns the answer's status and body.
func (c Client) Do(ctx context.Context, method, path, body string) (int, []byte, error) {
	r, err := c.Request(ctx, method, path, body)
	if err != nil {
		return 0, nil, err
	}
	answer, err := c.HTTP.Do(r)
	if err != nil {
		return 0, nil, err
	}
	defer answer.Body.Close()
	data, err := io.ReadAll(answer.Body)
	return answer.StatusCode, data, err
}

// Call is Do for a request that must succeed.
func Call[T any](ctx context.Context, c Client, method, path, body string) (answer T, _ error) {
	status, data, err := c.Do(ctx, method, path, body)
	if err == nil && status >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: status %d: %s", method, path, status, data)
	} else if err == nil && len(data) > 0 {
		err = json.Unmarshal(data, &answer)
	}
	return answer, err
}

// Create makes a session, and returns its id.
func (c Client) Create(ctx context.Context) (string, error) {
	made, err := Call[struct{ ID string }](ctx, c, http.MethodPost, "/sessions", "{}")
	return made.ID, err
}

// Prompt returns the id of the prompt's event.
func (c Client) Prompt(ctx context.Context, session, text string) (int64, error) {
	body, _ := json.Marshal(map[string]string{"text": text}) // text always encodes
	begun, err := Call[map[string]int64](ctx, c, http.MethodPost, "/sessions/"+session+"/prompts", string(body))
	return begun["event_id"], err
}

// Stream is an open stream of events. It ends with the context that opened it.
type Stream struct {
	io.Closer
	lines *bufio.Reader
	last  int64
}

// Follow opens a session's stream after an event.
func (c Client) Follow(ctx context.Context, session string, after int64) (*Stream, error) {
	r, err := c.Request(ctx, http.MethodGet, "/sessions/"+session+"/events", "")
	if err != nil {
		return nil, err
	}
	if after > 0 {
		r.Header.Set("Last-Event-ID", strconv.FormatInt(after, 10))
	}
	answer, err := c.HTTP.Do(r)
	if err != nil {
		return nil, err
	} else if answer.StatusCode != http.StatusOK {
		defer answer.Body.Close()
		data, _ := io.ReadAll(answer.Body)
		return nil, fmt.Errorf("the stream has status %d: %s", answer.StatusCode, data)
	}
	return &Stream{answer.Body, bufio.NewReader(answer.Body), after}, nil
}

// Next fails unless the event follows the one before, with no gap.
func (s *Stream) Next() (e Event, _ error) {
	var id string
	for {
		line, err := s.lines.ReadBytes('\n')
		if err != nil {
			return e, err
		}
		switch name, value, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\n")), []byte(": ")); {
		case string(name) == "id":
			id = string(value)
		case string(name) == "data":
			e.JSON = value
		case len(line) == 1 && e.JSON != nil:
			if err := json.Unmarshal(e.JSON, &e); err != nil {
				return e, err
			} else if s.last++; e.ID != s.last || id != strconv.FormatInt(s.last, 10) {
				return e, fmt.Errorf("event %d came with the id %q, where %d was due", e.ID, id, s.last)
			}
			return e, nil
		}
	}
}
