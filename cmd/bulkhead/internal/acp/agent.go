// Package acp is the surface for editors: it speaks the Agent Client Protocol, with one
// supervisor for each session. It trusts the editor as it would the user, and shows it
// approvals truly. It never calls the editor's file or terminal methods, which no sandbox holds.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	proto "github.com/coder/acp-go-sdk"

	"bulkhead/cmd/bulkhead/internal/askpass"
	"bulkhead/cmd/bulkhead/internal/wizard"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// The codes of errors, from JSON-RPC and the protocol.
const (
	codeParse    = -32700
	codeRequest  = -32600
	codeParams   = -32602
	codeInternal = -32603
	codeAuth     = -32000
	codeNotFound = -32002
)

// Supervisor is the part of a client.Client that is needed here.
type Supervisor interface {
	Send(api.Request)
	Events() <-chan api.Event
	Err() error
	Close()
}

// Options is what the command line gives.
type Options struct {
	In  io.Reader
	Out io.Writer
	// Flags hold for every session. With a workspace or a remote among them, the editor's folder does not choose one.
	Flags api.Flags
	// Workspace is the name under which a supervisor with these flags keeps its sessions, or empty if there is no such folder.
	Workspace func(api.Flags) string
	// Connect starts an owner's supervisor. release is called once that is closed.
	Connect func(api.Flags) (_ Supervisor, release func(), _ error)
	// Logins delivers ssh's questions. It may be nil.
	Logins <-chan *askpass.Question
	// Warn is for what belongs to no session.
	Warn func(string)
}

// agent answers one editor.
type agent struct {
	Options
	life   context.Context
	stream *stream
	pacer  pacer
	editor *proto.AgentSideConnection
	// offers is what the editor said that it can do.
	offers atomic.Pointer[proto.ClientCapabilities]
	// unanswered is about ssh's latest question.
	unanswered atomic.Pointer[error]

	mu       sync.Mutex
	sessions map[proto.SessionId]*session
	// alive counts the supervisors, and open waits for them.
	alive int
	open  sync.WaitGroup
}

var _ proto.AgentLoader = (*agent)(nil)

// Serve answers the editor until it leaves or ctx ends. No supervisor is left when it returns.
func Serve(ctx context.Context, o Options) error {
	life, end := context.WithCancel(ctx)
	a := &agent{Options: o, life: life, stream: newStream(o.Out, end), sessions: map[proto.SessionId]*session{}}
	a.offers.Store(&proto.ClientCapabilities{})
	messages, pass := io.Pipe()
	a.pacer = pacer{pass, make(chan struct{}, maxQueued)}
	a.editor = proto.NewAgentSideConnection(a, a.stream, messages)
	a.editor.SetLogger(slog.New(slog.DiscardHandler)) // it would log whole messages
	go func() { pass.CloseWithError(a.stream.screen(o.In, a.pacer)) }()
	go a.refuseLogins()
	select {
	case <-a.editor.Done():
	case <-life.Done():
	}
	a.mu.Lock() // no supervisor starts after this
	end()
	a.mu.Unlock()
	a.open.Wait()
	a.stream.flush()
	return ctx.Err()
}

// refuseLogins answers ssh. The protocol has no way to ask for a secret.
func (a *agent) refuseLogins() {
	for {
		select {
		case <-a.life.Done():
			return
		case q := <-a.Logins:
			if q.Kind == askpass.Notice {
				a.Warn("ssh says: " + q.Text)
				continue
			}
			err := fmt.Errorf("cannot log in: ssh has a question, and an editor cannot ask it\n| %s\n"+
				"See that ssh asks nothing: accept the host's key once, and keep yours in ssh-agent. Or set SSH_ASKPASS.", strings.ReplaceAll(q.Text, "\n", "\n| "))
			a.unanswered.Store(&err)
			a.Warn(err.Error())
			q.Answer("", err)
		}
	}
}

const (
	keyMethod, setupMethod = "key", "setup"

	signInHint = "Run `bulkhead setup` or `bulkhead login` in a terminal, or give this agent a key such as ANTHROPIC_API_KEY in the editor's settings."
)

// Initialize answers with version 1, the only one that is spoken here.
func (a *agent) Initialize(_ context.Context, r proto.InitializeRequest) (proto.InitializeResponse, error) {
	a.offers.Store(&r.ClientCapabilities)
	methods := []proto.AuthMethod{{Agent: &proto.AuthMethodAgent{Id: keyMethod, Name: "Use Bulkhead's own settings", Description: new(signInHint)}}}
	if r.ClientCapabilities.Auth.Terminal {
		methods = append(methods, proto.AuthMethod{Terminal: &proto.AuthMethodTerminalInline{
			Type: "terminal", Id: setupMethod, Name: "Set up Bulkhead", Description: new("Choose a provider, a model and a key."), Args: []string{"--setup"},
		}})
	}
	return proto.InitializeResponse{
		ProtocolVersion: proto.ProtocolVersionNumber,
		AgentInfo:       &proto.Implementation{Name: "bulkhead", Title: new("Bulkhead"), Version: wire.Build()},
		AuthMethods:     methods,
		AgentCapabilities: proto.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    proto.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: proto.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: proto.SessionCapabilities{
				List: &proto.SessionListCapabilities{}, Resume: &proto.SessionResumeCapabilities{},
				Close: &proto.SessionCloseCapabilities{}, Delete: &proto.SessionDeleteCapabilities{},
			},
		},
	}, nil
}

// Authenticate has nothing to exchange: each new session reads the settings and keys afresh, and says if one is missing.
func (a *agent) Authenticate(_ context.Context, r proto.AuthenticateRequest) (proto.AuthenticateResponse, error) {
	if r.MethodId != keyMethod {
		return proto.AuthenticateResponse{}, fault(codeParams, "there is no way to sign in named %.40q", r.MethodId)
	}
	return proto.AuthenticateResponse{}, nil
}

// Logout is not offered, since a stored key is not one editor's to forget.
func (a *agent) Logout(context.Context, proto.LogoutRequest) (proto.LogoutResponse, error) {
	return proto.LogoutResponse{}, proto.NewMethodNotFound(proto.AgentMethodLogout)
}

// Cancel has only to be counted: the SDK has ended the context of the session's prompt.
func (a *agent) Cancel(context.Context, proto.CancelNotification) error {
	a.pacer.taken()
	return nil
}

func fault(code int, format string, args ...any) error {
	return proto.NewRequestError(code, fmt.Sprintf(format, args...), nil)
}

// worded makes err's text the message, which is what editors show.
func worded(err error) error {
	failure, _ := errors.AsType[*api.Error](err)
	switch _, ready := errors.AsType[*proto.RequestError](err); {
	case err == nil, ready, errors.Is(err, context.Canceled):
		return err
	case wizard.Needed(err):
		what, _, _ := strings.Cut(err.Error(), "\n")
		return fault(codeAuth, "%s\n%s", what, signInHint)
	case failure != nil && failure.Usage:
		return fault(codeParams, "%v", err)
	}
	return fault(codeInternal, "%v", err)
}
