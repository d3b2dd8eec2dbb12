package scripted

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// maxBody is the Messages API's limit on a request.
const maxBody = 32 << 20

// Config describes a server.
type Config struct {
	Script Script
	// Key must come with every request, unless it is empty.
	Key string
	// KeyHeader names a gateway's own header for the key, in place of the protocol's.
	KeyHeader string
	// Extra names further fields that a request may have at its top level.
	Extra []string
	// Lenient lets a request with a faulty body through to the script.
	Lenient bool
	// SendBacks lets the finish check's requests through to the script. Otherwise the model has nothing
	// more to say after its answer: such a request gets status 400, takes no step and is not listed.
	SendBacks bool
	// Forget lists only rejected requests, for a long run.
	Forget bool
	// Burst writes each reply at once, and not an event at a time.
	Burst bool
}

// Server is an http.Handler that serves all three protocols, under any path prefix.
type Server struct {
	// URL is the origin that Start listens on.
	URL string

	config Config
	http   *http.Server
	turn   sync.Mutex // held while the script runs
	mu     sync.Mutex // guards seen
	seen   []Request
}

// New returns a server that does not listen, to be put behind TLS for example.
func New(c Config) *Server { return &Server{config: c} }

// Start returns a server that listens on a free loopback port.
func Start(c Config) (*Server, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot start the scripted model: %w", err)
	}
	s := New(c)
	s.URL = "http://" + l.Addr().String()
	s.http = &http.Server{Handler: s}
	go func() { _ = s.http.Serve(l) }() // It ends with Close.
	return s, nil
}

// Close stops listening and drops every connection.
func (s *Server) Close() {
	if s.http != nil {
		_ = s.http.Close()
	}
}

// Requests lists every request that has been answered, rejected ones too.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

func (s *Server) record(r *Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.Answered = time.Now()
	if !s.config.Forget || r.Rejected != "" {
		s.seen = append(s.seen, *r)
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, hr *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, hr.Body, maxBody))
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) {
		return // its sender was stopped, and so asked nothing
	}
	r := &Request{Arrived: time.Now(), Protocol: protocolAt(hr.URL.Path), Path: hr.URL.Path, Header: hr.Header, Body: body}
	c := parse(r, s.config.Extra)

	var reply Reply
	switch {
	case hr.Method != http.MethodPost || r.Protocol == "":
		reply = Fail(http.StatusNotFound, "no such route: "+hr.Method+" "+r.Path)
	case err != nil:
		reply = Fail(http.StatusRequestEntityTooLarge, "cannot read the request: "+err.Error())
	case !s.authorized(r):
		reply = Fail(http.StatusUnauthorized, "invalid API key")
	case c.problem != "" && !s.config.Lenient:
		reply = Fail(http.StatusBadRequest, c.problem)
	}
	if r.Rejected = reply.Text; r.Rejected == "" && r.SentBack && !s.config.SendBacks {
		http.Error(w, "the script has nothing more to say", http.StatusBadRequest)
		return
	} else if r.Rejected == "" {
		reply = s.ask(r)
	}

	maps.Copy(w.Header(), reply.Header)
	if reply.Status != 0 {
		s.record(r)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(reply.Status)
		_, _ = io.WriteString(w, errorBody(r.Protocol, reply.Status, reply.Text))
		return
	}
	events := render(c, reply)
	if s.config.Burst {
		events = []string{strings.Join(events, "")}
	}
	s.record(r)
	send(hr.Context(), w, events, reply.Fault)
}

func (s *Server) ask(r *Request) Reply {
	s.turn.Lock()
	defer s.turn.Unlock()
	return s.config.Script(r)
}

func protocolAt(path string) Protocol {
	switch {
	case strings.HasSuffix(path, "/v1/v1/messages"):
		return ""
	case strings.HasSuffix(path, "/v1/messages"):
		return Messages
	case strings.HasSuffix(path, "/responses"):
		return Responses
	case strings.HasSuffix(path, "/chat/completions"):
		return Chat
	}
	return ""
}

func (s *Server) authorized(r *Request) bool {
	key := s.config.Key
	switch {
	case key == "":
		return true
	case s.config.KeyHeader != "":
		return strings.TrimPrefix(r.Header.Get(s.config.KeyHeader), "Bearer ") == key
	case r.Protocol == Messages:
		return r.Header.Get("X-Api-Key") == key
	}
	return r.Header.Get("Authorization") == "Bearer "+key
}

func send(ctx context.Context, w http.ResponseWriter, events []string, fault Fault) {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	w.Header().Set("Cache-Control", "no-cache")
	for _, e := range events {
		if _, err := io.WriteString(w, e); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
	}
	switch fault {
	case Cut:
		panic(http.ErrAbortHandler)
	case Stall:
		<-ctx.Done()
	}
}

func errorBody(p Protocol, status int, message string) string {
	kind := "invalid_request_error"
	if p != Messages {
		if status >= http.StatusInternalServerError {
			kind = "server_error"
		}
		codes := map[int]any{http.StatusUnauthorized: "invalid_api_key", http.StatusTooManyRequests: "rate_limit_exceeded"}
		return encode(doc{"error": doc{"message": message, "type": kind, "param": nil, "code": codes[status]}})
	}
	kinds := map[int]string{
		401: "authentication_error", 403: "permission_error", 404: "not_found_error",
		413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
	}
	if k, ok := kinds[status]; ok {
		kind = k
	} else if status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	return encode(doc{"type": "error", "error": doc{"type": kind, "message": message}, "request_id": newID("req_")})
}
