// Package mcp is the worker of one MCP server: it starts or reaches the server, and passes calls on.
// It trusts nothing that the server says. Annotations are dropped, and the server can ask nothing of a model or the user.
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	official "github.com/modelcontextprotocol/go-sdk/mcp"

	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/internal/hosted"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	startTime, callTime = 30 * time.Second, 2 * time.Minute
	// pingTime is how long a server has to show that it outlived a call which was given up.
	pingTime = 3 * time.Second
)

// server is one MCP server, over all the connections that are made to it.
type server struct {
	hosted.Extension
	dial sdk.Dialer
	// trusted is what it offered when the worker started, which the supervisor has compared with its pin.
	trusted *catalog

	// turn is held while the connection is made, checked or described.
	turn    chan struct{}
	conn    *connection
	current *catalog
	// stale says that a list has changed since current was made, and grown that the model has heard of new tools.
	stale, grown atomic.Bool
	// progress has an io.Writer for the token of each call that runs.
	progress sync.Map
	tokens   atomic.Int64
	// begun and ended count requests.
	begun, ended atomic.Int64
}

// Worker serves one server, which wire.ToolStart names.
func Worker() sdk.Worker {
	s := &server{turn: make(chan struct{}, 1)}
	return sdk.Worker{Tools: []sdk.Tool{sdk.NewService(wire.ToolStart, s.start), sdk.NewService(wire.ToolAsk, s.ask), sdk.NewTool(sdk.AnyOther, s.call)}}
}

func (s *server) start(ctx context.Context, call sdk.Call, start wire.Start) (_ extension.Offer, err error) {
	if s.Extension, err = hosted.Started(call.Scope, start); err != nil {
		return extension.Offer{}, s.fault(err)
	}
	s.dial = call.Dial
	if _, _, err := s.ready(ctx); err != nil {
		return extension.Offer{}, s.fault(err)
	}
	return s.trusted.offer, nil
}

// fault begins an error with its subject.
func (s *server) fault(err error) error { return fmt.Errorf("the MCP server %s %w", s.Name, err) }

func (s *server) limit(usual time.Duration) time.Duration {
	return cmp.Or(time.Duration(s.Timeout)*time.Second, usual)
}

// ready returns a live connection to a server that still offers what was trusted. Its errors lack their subject.
func (s *server) ready(ctx context.Context) (_ *connection, _ *catalog, err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, nil, errCancelled
	}
	if s.conn == nil || s.conn.life.Err() != nil || s.stale.Load() {
		ctx, cancel := context.WithTimeoutCause(ctx, s.limit(startTime), late("start", s.limit(startTime)))
		defer cancel()
		if s.conn == nil || s.conn.life.Err() != nil {
			if s.conn, err = s.connect(ctx); err != nil {
				return nil, nil, err
			}
		}
		// A notice that comes while the lists are read makes them be read again, but not for ever.
		for range 3 {
			s.stale.Store(false)
			if s.current, err = s.describe(ctx, s.conn); err != nil {
				s.conn.end(err)
				return nil, nil, err
			} else if !s.stale.Load() {
				break
			}
		}
		s.trusted = cmp.Or(s.trusted, s.current)
	}
	if changed := s.trusted.changedIn(s.current); changed != "" {
		return nil, nil, fmt.Errorf("has changed %s since it was trusted, so it is not used in this session\nIf the change lasts, the user can see it, and accept it, with `bulkhead mcp trust %s`.", changed, s.Name)
	}
	return s.conn, s.current, nil
}

// request runs one exchange within the server's time. It is repeated only if the server says that it never began.
func request[R any](ctx context.Context, s *server, do func(context.Context, *official.ClientSession, *catalog) (R, error)) (result R, err error) {
	s.begun.Add(1)
	defer s.ended.Add(1)
	for range 2 {
		conn, current, notReady := s.ready(ctx)
		if err = notReady; err != nil {
			break
		}
		timed, cancel := context.WithTimeoutCause(ctx, s.limit(callTime), late("answer", s.limit(callTime)))
		err = conn.exchange(timed, func(ctx context.Context) (err error) {
			result, err = do(ctx, conn.session, current)
			return err
		})
		if err != nil && timed.Err() != nil {
			s.probe(conn)
		}
		if cancel(); !errors.Is(err, errForgotten) {
			break
		}
	}
	if errors.Is(err, errSignIn) {
		go s.retire()
	}
	if err != nil {
		return result, s.fault(err)
	}
	return result, nil
}

// retire ends the worker once it is idle. The supervisor looks for a token when a worker starts, and the user may now sign in.
func (s *server) retire() {
	for {
		ended := s.ended.Load()
		if time.Sleep(time.Second); s.begun.Load() == ended {
			os.Exit(0)
		}
	}
}

// probe ends a connection that is stuck. The next call waits for the verdict.
func (s *server) probe(conn *connection) {
	select {
	case s.turn <- struct{}{}:
	default:
		return
	}
	go func() {
		defer func() { <-s.turn }()
		ctx, cancel := context.WithTimeout(context.Background(), pingTime)
		defer cancel()
		// A refusal shows life too.
		if _ = conn.exchange(ctx, func(ctx context.Context) error { return conn.session.Ping(ctx, nil) }); ctx.Err() != nil {
			conn.end(errors.New("stopped answering"))
		}
	}()
}

func (s *server) call(ctx context.Context, call sdk.Call, args map[string]json.RawMessage) (wire.Result, error) {
	return request(ctx, s, func(ctx context.Context, session *official.ClientSession, current *catalog) (wire.Result, error) {
		t, offered := current.tools[call.Tool]
		if _, trusted := s.trusted.tools[call.Tool]; !offered || !trusted {
			return wire.Result{}, plain{fmt.Errorf("no longer offers %s", call.Tool)}
		}
		var out rendering
		if t.own != nil {
			err := t.own(ctx, session, call.Args, &out)
			return out.result(), err
		}
		params := &official.CallToolParams{Name: t.name, Arguments: t.restore(args)}
		token := strconv.FormatInt(s.tokens.Add(1), 10)
		params.SetProgressToken(token)
		s.progress.Store(token, call.Progress)
		defer s.progress.Delete(token)
		answer, err := session.CallTool(ctx, params)
		if err != nil {
			return wire.Result{}, err
		}
		if out.answer(answer); current.exceeds(s.trusted) && !s.grown.Swap(true) {
			out.line("[The server has added tools. They are not offered, since the user has not trusted them.]")
		}
		return out.result(), nil
	})
}

// ask answers the console.
func (s *server) ask(ctx context.Context, _ sdk.Call, ask extension.Ask) (extension.Answer, error) {
	return request(ctx, s, func(ctx context.Context, session *official.ClientSession, current *catalog) (answer extension.Answer, _ error) {
		greeting := session.InitializeResult()
		if answer.Protocol = greeting.ProtocolVersion; greeting.ServerInfo != nil {
			answer.Server = clip(greeting.ServerInfo.Name+" "+greeting.ServerInfo.Version, 200)
		}
		if ask.Prompt == "" {
			return answer, nil
		}
		name, offered := current.prompts[ask.Prompt]
		if !offered {
			return answer, plain{fmt.Errorf("has no prompt named %.64q", ask.Prompt)}
		}
		got, err := session.GetPrompt(ctx, &official.GetPromptParams{Name: name, Arguments: ask.Arguments})
		if err == nil {
			answer.Text, err = promptText(got.Messages)
		}
		return answer, err
	})
}

// sameJSON compares values by what would be pinned.
func sameJSON[T any](a, b T) bool { return canonical(a) == canonical(b) }

func canonical[T any](value T) string {
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	return string(encoded)
}
