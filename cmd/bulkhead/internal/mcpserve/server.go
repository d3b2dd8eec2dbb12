// Package mcpserve offers a session's tools to another agent, over the Model Context
// Protocol. It does not trust that agent: its supervisor has the role of a caller,
// and so refuses whatever needs an approval.
package mcpserve

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bulkhead/cmd/bulkhead/internal/remote"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

const (
	// name is what Bulkhead calls itself, as a server and as a client.
	name = "bulkhead"
	// maxArguments is the gate's own limit. A batch of more than a few such calls would not fit one request.
	maxArguments = 4 << 20
	maxMessage   = 16 << 20
	// Progress is told this often at most, and at least once in each heartbeat.
	progressEvery, heartbeat = 200 * time.Millisecond, 10 * time.Second
	// lastWords is how long answers that are on their way may take once the server is to end.
	lastWords = time.Second
)

// Supervisor is the part of a client.Client that is needed here. Its bare session is open.
type Supervisor interface {
	Send(api.Request)
	Events() <-chan api.Event
	Err() error
}

// Options says where the other agent and the user are.
type Options struct {
	In  io.Reader
	Out io.WriteCloser
	// Log takes what is meant for the user, in Style.
	Log   remote.Screen
	Style show.Style
	// Remote is nil for a local workspace.
	Remote *remote.Watch
}

type server struct {
	*mcp.Server
	queue *queue
	// weakness is told with the first result, since few agents show a server's log.
	weakness chan string

	listing sync.Mutex
	listed  map[string]bool
}

// Serve answers the other agent until it leaves, the supervisor ends or ctx does.
func Serve(ctx context.Context, supervisor Supervisor, session api.SessionInfo, o Options) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	s := &server{queue: newQueue(ctx, supervisor, session, o), weakness: make(chan string, 1), listed: map[string]bool{}}
	if weak := show.Weakness(session.Sandbox); weak != "" {
		s.weakness <- weak
	}
	o.Log.Lines(o.Style.Note(fmt.Sprintf("serving %s · profile %s · sandbox %s · session %s", session.Workspace, session.Profile, session.Sandbox.Backend, session.ID)) +
		o.Style.Weakness(session.Sandbox))
	go func() { end(s.queue.run()) }()

	s.Server = mcp.NewServer(&mcp.Implementation{Name: name, Title: "Bulkhead", Version: wire.Build()}, &mcp.ServerOptions{
		Instructions: instructions(session), Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
	})
	if err := s.list(ctx); err != nil {
		return err
	}
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "tools/list" { // a slow server may have described itself since
				if err := s.list(ctx); err != nil {
					return nil, err
				}
			}
			return next(ctx, method, request)
		}
	})
	err := s.run(ctx, counting{&mcp.IOTransport{Reader: io.NopCloser(o.In), Writer: discreet{o.Out}, MaxLineLength: maxMessage}, end})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil, errors.Is(err, io.EOF):
		return nil
	}
	return fmt.Errorf("cannot go on with the other agent: %w\nEach message must be JSON, of at most %d MiB.", err, maxMessage>>20)
}

// run is Run, which would wait for ever on an agent that does not read.
func (s *server) run(ctx context.Context, transport mcp.Transport) error {
	ended := make(chan error, 1)
	go func() { ended <- s.Run(ctx, transport) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	select {
	case <-ended:
	case <-time.After(lastWords):
	}
	return ctx.Err()
}

func instructions(session api.SessionInfo) string {
	text := fmt.Sprintf("These tools work in %s%s, under Bulkhead's profile %q, and every call is recorded. ", show.Root(session), show.On(session), session.Profile) +
		"Read a file with this server's read before you change it with its edit or write. " +
		"Nobody can approve anything here, and there is no request_access: a refusal names the flag or setting that would allow the call, so tell the user."
	if weak := show.Weakness(session.Sandbox); weak != "" {
		text += "\nTell the user that " + weak
	}
	return text
}

// list adds the session's tools that are not yet offered.
func (s *server) list(ctx context.Context) error {
	s.listing.Lock()
	defer s.listing.Unlock()
	tools, err := s.queue.tools(ctx)
	for _, tool := range tools {
		if !s.listed[tool.Name] {
			s.listed[tool.Name] = true
			s.offer(tool)
		}
	}
	return err
}

func (s *server) offer(tool wire.ToolSpec) {
	defer func() { // the SDK panics at a schema that it will not take, and an extension may have written this one
		if fault := recover(); fault != nil {
			s.queue.warn(fmt.Sprintf("%s is not offered: %v", tool.Name, fault))
		}
	}()
	s.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema, Annotations: annotations(tool.Name)}, s.call)
}

func (s *server) call(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	given := request.Params
	if len(given.Arguments) > maxArguments {
		return result(wire.Outcome{Text: fmt.Sprintf("the arguments are over the limit of %d MiB, and the call did not run", maxArguments>>20), IsError: true}), nil
	}
	c, err := s.queue.add(ctx, given.Name, given.Arguments)
	if err != nil {
		return result(wire.Outcome{Text: err.Error(), IsError: true}), nil
	}
	var ticks <-chan time.Time
	if given.GetProgressToken() != nil {
		ticks = time.Tick(progressEvery)
	}
	for told, last := 0, time.Now(); ; {
		select {
		case outcome := <-c.outcome:
			select {
			case weak := <-s.weakness:
				outcome.Text += "\n[bulkhead] " + weak
			default:
			}
			return result(outcome), nil
		case now := <-ticks:
			if output := c.takeOutput(); output != "" || now.Sub(last) >= heartbeat {
				told, last = told+1, now
				_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ // if the agent is gone, ctx ends
					ProgressToken: given.GetProgressToken(), Progress: float64(told), Message: show.Prose(output),
				})
			}
		case <-ctx.Done():
			return nil, errCancelled
		case <-s.queue.life.Done():
			return nil, fmt.Errorf("the call may or may not have taken effect: %w", context.Cause(s.queue.life))
		}
	}
}

var errCancelled = errors.New("the call was cancelled")

// discreet drops the answer to a cancelled call. The protocol wants none, and clients report one as a fault, but the SDK sends it.
type discreet struct{ io.WriteCloser }

func (d discreet) Write(message []byte) (int, error) {
	if bytes.HasSuffix(message, []byte(`"error":{"code":0,"message":"`+errCancelled.Error()+"\"}}\n")) {
		return len(message), nil
	}
	return d.WriteCloser.Write(message)
}

func result(outcome wire.Outcome) *mcp.CallToolResult {
	content := []mcp.Content{&mcp.TextContent{Text: outcome.Text}}
	for _, url := range outcome.Images {
		content = append(content, image(url))
	}
	return &mcp.CallToolResult{Content: content, IsError: outcome.IsError}
}

// image reads a data: URL, which a worker wrote.
func image(url string) mcp.Content {
	head, encoded, _ := strings.Cut(url, ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	switch kind := strings.TrimPrefix(head, "data:"); kind {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		if err == nil && len(data) > 0 {
			return &mcp.ImageContent{MIMEType: kind, Data: data}
		}
	}
	return &mcp.TextContent{Text: "[an image that cannot be read is left out]"}
}
