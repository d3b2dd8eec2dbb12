// Package client runs one language server and speaks its protocol. It trusts nothing that the
// server sends, and does nothing that the server asks. It reads no file: its caller says what they hold.
// A Server takes one caller at a time.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"bulkhead/sandbox/capture"
	"bulkhead/workers/catalog/servers"
	"bulkhead/workers/internal/group"
	"bulkhead/workers/internal/text"
)

// Launch is how a server is started.
type Launch struct {
	// Name is for messages.
	Name, Program, Root string
	// Env adds to the worker's own.
	Args, Env         []string
	Options, Settings servers.Table
	// Exact says that it reports as progress all its work on diagnostics.
	Exact bool
	// Status says that it is busy until it sends experimental/serverStatus.
	Status bool
}

// Server is a running one.
type Server struct {
	Launch
	// life ends with the process, or before it. Its cause is why.
	life   context.Context
	end    context.CancelCauseFunc
	stream *stream
	conn   *jsonrpc2.Conn
	// greeted is closed once offers is set.
	greeted chan struct{}
	offers  map[string]json.RawMessage

	documents map[string]*document
	// clock counts the uses of documents, and gives their versions.
	clock int
	// unsettled says that something has been sent since diagnostics were last waited for.
	unsettled bool

	mu sync.Mutex
	heard
}

// Start returns at once. The server carries on starting whatever becomes of the call that needed it.
func Start(launch Launch) (*Server, error) {
	s := &Server{Launch: launch, greeted: make(chan struct{}), documents: map[string]*document{}, unsettled: true, heard: newHeard(launch.Status)}
	s.life, s.end = context.WithCancelCause(context.Background())
	complaints := capture.Tail{Most: maxTail}
	cmd := exec.CommandContext(s.life, launch.Program, launch.Args...)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = launch.Root, &complaints, 500*time.Millisecond
	cmd.Env = append(cmd.Environ(), launch.Env...)
	group.Own(cmd)
	output, written := io.Pipe()
	cmd.Stdout = written
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		s.end(err)
		return nil, fmt.Errorf("%s could not be started: %w", launch.Name, err)
	}
	context.AfterFunc(s.life, func() { output.Close() })
	go func() {
		_ = cmd.Wait()   // its state says it all
		_ = cmd.Cancel() // for what it left running
		said := strings.TrimSuffix("\n"+Plain(complaints.String(), maxTail), "\n")
		s.end(fmt.Errorf("%s exited (%s)%s", s.Name, cmd.ProcessState, said))
	}()
	s.stream = newStream(output, func(fault error) { s.end(fmt.Errorf("%s was stopped: %w", s.Name, fault)) })
	go s.stream.pump(input, s.life.Done())
	s.conn = jsonrpc2.NewConn(s.life, s.stream, jsonrpc2.HandlerWithError(s.handle), jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	go s.greet()
	return s, nil
}

func (s *Server) folders() []workspaceFolder {
	return []workspaceFolder{{uriOf(s.Root), filepath.Base(s.Root)}}
}

func (s *Server) greet() {
	var answer struct{ Capabilities map[string]json.RawMessage }
	err := s.call(s.life, "initialize", struct {
		Process      *int              `json:"processId"`
		Root         URI               `json:"rootUri"`
		Folders      []workspaceFolder `json:"workspaceFolders"`
		Options      servers.Table     `json:"initializationOptions,omitempty"`
		Capabilities json.RawMessage   `json:"capabilities"`
	}{nil, uriOf(s.Root), s.folders(), s.Options, json.RawMessage(capabilities)}, &answer)
	if err != nil {
		s.end(err)
		return
	}
	s.notify("initialized", struct{}{})
	if len(s.Settings) > 0 {
		s.notify("workspace/didChangeConfiguration", map[string]servers.Table{"settings": s.Settings})
	}
	s.offers = answer.Capabilities
	s.note(func() {})
	close(s.greeted)
}

// Ready waits until the server has started. Each call of a tool begins with it.
func (s *Server) Ready(ctx context.Context) error {
	s.stream.messages.Store(0)
	s.stream.traffic.Store(0)
	select {
	case <-s.greeted:
	case <-s.life.Done():
	case <-ctx.Done():
	}
	return s.why(ctx)
}

// why is nil while the server lives and the caller waits.
func (s *Server) why(ctx context.Context) error {
	if s.life.Err() != nil {
		return context.Cause(s.life)
	}
	return ctx.Err()
}

// Stop ends the server and all that it started. It can write nothing worth waiting for.
func (s *Server) Stop() { s.end(fmt.Errorf("%s was stopped", s.Name)) }

// Gone is why the server has ended, or nil.
func (s *Server) Gone() error { return context.Cause(s.life) }

// ErrNotOffered is the cause when a server lacks a capability.
var ErrNotOffered = errors.New("does not offer that")

func (s *Server) has(capability string) bool {
	value := string(s.offers[capability])
	return value != "" && value != "false" && value != "null"
}

// The codes with which a server asks to be asked again.
const (
	contentModified = -32801
	serverCancelled = -32802
)

func (s *Server) call(ctx context.Context, method string, params, result any) error {
	for {
		s.mu.Lock()
		s.requests++
		id := jsonrpc2.ID{Num: s.requests}
		s.mu.Unlock()
		err := s.conn.Call(ctx, method, params, result, jsonrpc2.PickID(id))
		refusal, refused := errors.AsType[*jsonrpc2.Error](err)
		switch {
		case err == nil:
			return nil
		case s.why(ctx) != nil:
			s.notify("$/cancelRequest", map[string]jsonrpc2.ID{"id": id})
			return s.why(ctx)
		case !refused:
			return fmt.Errorf("%s sent an answer of the wrong form to %s", s.Name, method)
		case refusal.Code != contentModified && refusal.Code != serverCancelled:
			return &RefusedError{s.Name, Plain(refusal.Message, 1000)}
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
		}
	}
}

// RefusedError is a healthy server's answer that it will not do something.
type RefusedError struct{ server, message string }

func (e *RefusedError) Error() string { return e.server + " says: " + e.message }

// notify fails only with the server, which the next wait finds out.
func (s *Server) notify(method string, params any) { _ = s.conn.Notify(s.life, method, params) }

// Plain is the start of a server's text, without control characters but for tabs and ends of lines.
func Plain(words string, limit int) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' || 0x7f <= r && r < 0xa0 {
			return -1
		}
		return r
	}, text.Clip(words, limit)))
}

// maxTail is how much of a server's error output explains its exit.
const maxTail = 600
