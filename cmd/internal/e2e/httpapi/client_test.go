//go:build linux

package httpapi

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/served"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// client is one token's. Its requests end with the test.
type client struct {
	served.Client
	t   *testing.T
	ctx context.Context
}

// want returns the body of an answer that has this status.
func (c client) want(status int, method, path, body string) string {
	c.t.Helper()
	got, data, err := c.Do(c.ctx, method, path, body)
	if harness.Must(c.t, err); got != status {
		c.t.Fatalf("%s %s %.100s: status %d, want %d: %s", method, path, body, got, status, data)
	}
	return string(data)
}

// session is one as a client sees it, with a stream that is open.
type session struct {
	client
	id, path string
	stream   *served.Stream
	seen     []served.Event
}

func (c client) create() *session {
	c.t.Helper()
	id, err := c.Create(c.ctx)
	harness.Must(c.t, err)
	return c.join(id, 0)
}

func (c client) join(id string, after int64) *session {
	c.t.Helper()
	stream, err := c.Follow(c.ctx, id, after)
	harness.Must(c.t, err)
	return &session{client: c, id: id, path: "/sessions/" + id, stream: stream}
}

// until reads up to an event of this type, or the turn's end.
func (s *session) until(kind api.EventType) served.Event {
	s.t.Helper()
	d, _ := described()
	for {
		e, err := s.stream.Next()
		harness.Must(s.t, err)
		var value any
		harness.Must(s.t, json.Unmarshal(e.JSON, &value))
		if err := d.Components.Schemas["Event"].Value.VisitJSON(value); err != nil {
			s.t.Errorf("%.300s: %.300s", e.JSON, err)
		}
		if s.seen = append(s.seen, e); e.Type == kind {
			return e
		} else if e.Type == api.EventDone || e.Type == api.EventApproval {
			s.t.Fatalf("want %s, got %s", kind, e.JSON)
		}
	}
}

func (s *session) prompt(text string) *session {
	s.t.Helper()
	_, err := s.Prompt(s.ctx, s.id, text)
	harness.Must(s.t, err)
	s.seen = nil
	return s
}

// says sees a prompt through with no approval, and wants part in its answer, its notes or its reason.
func (s *session) says(text string, stop wire.Stop, part string) {
	s.t.Helper()
	s.prompt(text).ends(stop, part)
}

func (s *session) ends(stop wire.Stop, part string) {
	s.t.Helper()
	done := s.until(api.EventDone).Done
	said := done.Text + done.Reason
	for _, e := range s.seen {
		if e.Type == "note" {
			said += e.Text
		}
	}
	if done.Stop != stop || !strings.Contains(said, part) {
		s.t.Errorf("want %s with %q, got %s with %q", stop, part, done.Stop, said)
	}
}

// answer settles the next approval.
func (s *session) answer(choice string) *session {
	s.t.Helper()
	s.want(http.StatusNoContent, "POST", s.path+"/approvals/"+s.until(api.EventApproval).Call.ID, `{"choice":"`+choice+`"}`)
	return s
}

func (s *session) opened() api.SessionInfo {
	s.t.Helper()
	for _, e := range slices.Backward(s.seen) {
		if e.Session != nil {
			return *e.Session
		}
	}
	s.t.Fatal("the turn has no session event")
	return api.SessionInfo{}
}
