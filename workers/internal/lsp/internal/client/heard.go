package client

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"bulkhead/workers/catalog/servers"
)

// The bounds on what is kept of a server's notices.
const (
	maxProblems = 20_000
	maxWords    = 1000
	maxWork     = 1000
	maxSections = 100
)

// heard is what the server has said of its own accord. Server.mu guards it.
type heard struct {
	requests uint64
	// working has the tokens of its work in progress.
	working map[string]bool
	// problems has, by path, those of each file that has any, and total counts them.
	problems map[string][]Diagnostic
	total    int
	// owed has the version of each file that has been sent, until its problems are published.
	owed map[string]int
	// judged has the open files whose problems have ever been published.
	judged map[string]bool
	// latest is when any of that changed, and news is closed when it next does.
	latest time.Time
	news   chan struct{}
}

const statusToken = "experimental/serverStatus"

func newHeard(busy bool) heard {
	h := heard{working: map[string]bool{}, problems: map[string][]Diagnostic{}, owed: map[string]int{}, judged: map[string]bool{}, news: make(chan struct{})}
	h.work(statusToken, busy)
	return h
}

func (h *heard) work(token string, busy bool) {
	if delete(h.working, token); busy && len(h.working) < maxWork && len(token) < maxWords {
		h.working[token] = true
	}
}

// publish keeps a file's errors and warnings. A version of 0 is none.
func (h *heard) publish(path string, version int, all []Diagnostic) {
	if sent, owed := h.owed[path]; path == "" || owed && version != 0 && version < sent {
		return
	} else if owed {
		h.judged[path] = true
	}
	h.total -= len(h.problems[path])
	delete(h.owed, path)
	delete(h.problems, path)
	for _, d := range all {
		if d.Severity <= 2 && h.total < maxProblems {
			d.Message, d.Source = strings.Clone(Plain(d.Message, maxWords)), strings.Clone(Plain(d.Source, 100))
			h.problems[path], h.total = append(h.problems[path], d), h.total+1
		}
	}
}

// note makes a change to what is heard, and wakes whoever waits.
func (s *Server) note(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.news)
	s.latest, s.news = time.Now(), make(chan struct{})
}

// handle is all that a server can ask for. It may learn its settings, and can have nothing edited, run, opened or shown.
func (s *Server) handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
	var params struct {
		URI         URI
		Version     int
		Diagnostics []Diagnostic
		Token       json.RawMessage
		Value       struct{ Kind string }
		Quiescent   bool
		Items       []struct{ Section string }
	}
	if request.Params != nil {
		_ = json.Unmarshal(*request.Params, &params) // another method's may have these names, and other types
	}
	switch request.Method {
	case "textDocument/publishDiagnostics":
		s.note(func() { s.publish(params.URI.Path(), params.Version, params.Diagnostics) })
	case "$/progress":
		if kind := params.Value.Kind; kind != "report" {
			s.note(func() { s.work(string(params.Token), kind == "begin") })
		}
	case statusToken:
		s.note(func() { s.work(statusToken, !params.Quiescent) })
	case "workspace/configuration":
		values := []json.RawMessage{}
		for _, item := range params.Items[:min(len(params.Items), maxSections)] {
			values = append(values, section(s.Settings, item.Section))
		}
		return values, nil
	case "workspace/workspaceFolders":
		return s.folders(), nil
	case "workspace/applyEdit":
		return json.RawMessage(`{"applied": false, "failureReason": "a server may not change files"}`), nil
	case "window/workDoneProgress/create", "window/showMessageRequest", "client/registerCapability", "client/unregisterCapability":
	default:
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "this client does not do that"}
	}
	return nil, nil
}

// section follows a dotted name into the settings. It is nil, which is sent as null, if they have nothing there.
func section(settings servers.Table, name string) json.RawMessage {
	if name == "" {
		all, _ := json.Marshal(settings) // it came as JSON
		return all
	}
	first, rest, dotted := strings.Cut(name, ".")
	var inner servers.Table
	if value, set := settings[name]; set || !dotted || json.Unmarshal(settings[first], &inner) != nil {
		return value
	}
	return section(inner, rest)
}

// await waits until the server has no work in progress, and has said nothing for as long as quiet gives.
func (s *Server) await(ctx context.Context, quiet func() time.Duration) error {
	for s.why(ctx) == nil {
		s.mu.Lock()
		news, busy, left := s.news, len(s.working) > 0, quiet()-time.Since(s.latest)
		s.mu.Unlock()
		var over <-chan time.Time
		if !busy && left <= 0 {
			return nil
		} else if !busy {
			over = time.After(left)
		}
		select {
		case <-news:
		case <-over:
		case <-s.life.Done():
		case <-ctx.Done():
		}
	}
	return s.why(ctx)
}

// Busy reports whether the server has work in progress.
func (s *Server) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.working) > 0
}
