package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	official "github.com/modelcontextprotocol/go-sdk/mcp"

	"bulkhead/workers/internal/forward"
	"bulkhead/workers/sdk/wire"
)

const (
	// maxMessage bounds one message, and maxBytes and maxLines all that a server sends from one request to the next.
	maxMessage, maxBytes, maxLines = 16 << 20, 64 << 20, 100_000
	// handshake is the last version of MCP that begins with one. Older servers fail in many ways on the later greeting.
	handshake = "2025-11-25"
)

// Each error here follows the server's name.
var (
	errCancelled = errors.New("was told to stop, since the call was cancelled")
	errForgotten = errors.New("has forgotten the session")
	errFlood     = fmt.Errorf("sent over %d MiB or %d lines for one request, and was stopped", maxBytes>>20, maxLines)
	errTooLarge  = fmt.Errorf("sent a message of over %d MiB, and was stopped", maxMessage>>20)
)

func late(verb string, limit time.Duration) error {
	return plain{fmt.Errorf("did not %s within %d s\nThe user can allow it longer, with timeout in its settings.", verb, int(limit.Seconds()))}
}

// plain is an error that is worded already, and says nothing about the connection.
type plain struct{ error }

func (p plain) Unwrap() error { return p.error }

// declined is a server's own word that it will not do something.
type declined struct{ error }

// connection is one process, or one session over HTTP.
type connection struct {
	session *official.ClientSession
	// life ends with the connection, and its cause says why.
	life context.Context
	end  context.CancelCauseFunc
	// program is nil for a url.
	program *program

	bytes, lines, waiting atomic.Int64
}

// connect tries each way that a server may speak, for as long as it answers that it speaks another.
func (s *server) connect(ctx context.Context) (_ *connection, first error) {
	type way struct{ transport, version string }
	for _, w := range []way{{"http", handshake}, {"http", ""}, {"sse", handshake}} {
		if s.URL == "" && w.transport == "sse" || s.Transport != "" && s.Transport != w.transport {
			continue
		}
		c, err := s.open(ctx, w.transport, w.version)
		if err == nil {
			return c, nil
		} else if errors.Is(err, errSignIn) {
			return nil, err
		} else if first = cmp.Or(first, err); !errors.As(err, new(declined)) {
			break
		}
	}
	return nil, first
}

func (s *server) open(ctx context.Context, kind, version string) (_ *connection, err error) {
	c := &connection{}
	c.life, c.end = context.WithCancelCause(context.Background())
	var transport official.Transport
	if s.URL != "" {
		transport = s.overHTTP(c, kind)
	} else if transport, err = s.run(c); err != nil {
		c.end(err)
		return nil, err
	}
	client := official.NewClient(&official.Implementation{Name: "bulkhead", Version: wire.Build()}, &official.ClientOptions{
		Capabilities:                &official.ClientCapabilities{},
		ToolListChangedHandler:      func(context.Context, *official.ToolListChangedRequest) { s.stale.Store(true) },
		PromptListChangedHandler:    func(context.Context, *official.PromptListChangedRequest) { s.stale.Store(true) },
		ProgressNotificationHandler: s.showProgress,
	})
	// The older transport's stream lasts only as long as the context that opens it.
	stop := context.AfterFunc(ctx, func() { c.end(why(ctx)) })
	c.session, err = client.Connect(c.life, transport, &official.ClientSessionOptions{ProtocolVersion: version})
	if stop(); err != nil {
		err = c.explain(err)
		c.end(err)
		return nil, c.withOutput(err)
	}
	go func() { c.end(c.lost(c.session.Wait())) }()
	context.AfterFunc(c.life, func() { _ = c.session.Close() })
	return c, nil
}

func (s *server) showProgress(_ context.Context, notice *official.ProgressNotificationClientRequest) {
	p := notice.Params
	if p == nil {
		return
	}
	token, _ := p.ProgressToken.(string)
	if to, running := s.progress.Load(token); running {
		share := fmt.Sprint(p.Progress)
		if p.Total > 0 {
			share += fmt.Sprint(" of ", p.Total)
		}
		fmt.Fprintln(to.(io.Writer), strings.TrimSpace(share+" "+clip(p.Message, 500)))
	}
}

// why words the end of a request's context.
func why(ctx context.Context) error {
	if cause := context.Cause(ctx); errors.As(cause, new(plain)) {
		return cause
	}
	return errCancelled
}

// exchange runs do, which ends with the connection, and words its failure.
func (c *connection) exchange(ctx context.Context, do func(context.Context) error) error {
	c.bytes.Store(0)
	c.lines.Store(0)
	c.waiting.Add(1)
	defer c.waiting.Add(-1)
	both, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	// A write to a program that does not read heeds no context.
	defer context.AfterFunc(ctx, func() {
		time.Sleep(time.Second)
		if c.program != nil && c.program.writing.Load() {
			c.end(errors.New("stopped reading its input"))
		}
	})()
	switch err := do(both); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return why(ctx)
	default:
		if err = c.explain(err); c.life.Err() != nil {
			return c.withOutput(err)
		}
		return err
	}
}

// explain words an error of the SDK's.
func (c *connection) explain(err error) error {
	if worded, ok := errors.AsType[plain](err); ok {
		return worded
	} else if c.life.Err() != nil && errors.Is(err, context.Canceled) {
		return context.Cause(c.life)
	} else if errors.Is(err, official.ErrSessionMissing) {
		c.end(errForgotten)
		return errForgotten
	} else if failure, ok := errors.AsType[*forward.Error](err); ok {
		return fmt.Errorf("cannot be reached: %w", failure)
	} else if status, ok := errors.AsType[declined](err); ok {
		return status
	} else if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && !isSDKs(refusal) {
		return declined{fmt.Errorf("answered with error %d: %s", refusal.Code, clip(refusal.Message, 4000))}
	}
	// The reason for a broken connection comes a moment after its effect.
	select {
	case <-c.life.Done():
		return context.Cause(c.life)
	case <-time.After(2 * exitTime):
		return fmt.Errorf("gave an answer that is not MCP: %s", clip(err.Error(), 500))
	}
}

// isSDKs tells the errors that the SDK makes for a transport from those that a server sends.
func isSDKs(e *jsonrpc.Error) bool {
	return e.Message == "rejected by transport" || e.Message == "client is closing" || e.Message == "server is closing"
}

// lost says why a session has ended. err is nil if the server closed it.
func (c *connection) lost(err error) error {
	if c.program != nil {
		select {
		case <-c.program.exited:
			return c.program.ending()
		case <-time.After(exitTime):
		}
	}
	if err == nil {
		return errors.New("closed the connection")
	} else if errors.Is(err, official.ErrSessionMissing) {
		return errForgotten
	}
	return fmt.Errorf("broke the connection: %s", clip(err.Error(), 500))
}

// withOutput adds the last that a program printed.
func (c *connection) withOutput(err error) error {
	if c.program == nil || c.program.output.String() == "" {
		return err
	}
	return fmt.Errorf("%w\nIts last output:\n%s", err, c.program.output.String())
}

// count ends the connection once the server has sent too much.
func (c *connection) count(bytes, lines int) error {
	if c.bytes.Add(int64(bytes)) > maxBytes || c.lines.Add(int64(lines)) > maxLines {
		c.end(errFlood)
		return errFlood
	}
	return nil
}
