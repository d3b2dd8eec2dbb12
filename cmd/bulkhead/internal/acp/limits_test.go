package acp

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	proto "github.com/coder/acp-go-sdk"

	"bulkhead/supervisor/api"
)

// opener stands for a supervisor. It opens its session, and does nothing else.
type opener struct {
	id     string
	events chan api.Event
}

func (o opener) Events() <-chan api.Event { return o.events }
func (opener) Err() error                 { return nil }
func (opener) Close()                     {}
func (o opener) Send(r api.Request) {
	if r.Open != nil {
		o.events <- api.Event{Type: api.EventSession, Session: &api.SessionInfo{ID: o.id}}
	}
}

// editor writes its own lines.
type editor struct {
	*testing.T
	io.Writer
	lines *bufio.Reader
}

func newEditor(t *testing.T) editor {
	for _, name := range []string{"XDG_STATE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	in, send := io.Pipe()
	hear, out := io.Pipe()
	var sessions atomic.Int64
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer in.Close()
		defer out.Close()
		_ = Serve(t.Context(), Options{In: in, Out: out, Flags: api.Flags{Workspace: "/w"}, Connect: func(api.Flags) (Supervisor, func(), error) {
			return opener{strconv.FormatInt(sessions.Add(1), 10), make(chan api.Event, 1)}, func() {}, nil
		}})
	}()
	t.Cleanup(func() { _ = hear.Close(); <-ended })
	return editor{t, send, bufio.NewReader(hear)}
}

// gets sends text, and checks the next answer.
func (e editor) gets(text, want string) {
	e.Helper()

	go func() { _, _ = io.WriteString(e, text) }()
	for {
		if line, err := e.lines.ReadString('\n'); err != nil || headOf([]byte(line)).answers {
			if !strings.Contains(line, want) {
				e.Fatalf("%.80q got %q, %v, want %s", text, line, err, want)
			}
			break
		}
	}
}

func request(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":7,"method":%q,"params":%s}`, method, params)
}

const hello, answered = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1}}`, `"result"`

func TestAMessageIsRefusedAsItPassesTheLimit(t *testing.T) {
	e := newEditor(t)
	largest := hello + strings.Repeat(" ", maxMessage-len(hello)-1)
	e.gets(largest+"\n", answered)
	e.gets(largest+strings.Repeat(" ", 64<<10), `"id":1,"error":{"code":-32600,"message":"the message is over the limit of 10 MiB`)
	e.gets("and its end\n"+hello+"\n", answered)
}

func TestSessionsKeepToTheirLimit(t *testing.T) {
	e := newEditor(t)
	open := request("session/new", fmt.Sprintf(`{"cwd":%q,"mcpServers":[]}`, t.TempDir())) + "\n"
	for range maxSessions {
		e.gets(open, answered)
	}
	e.gets(open, "64 sessions are open, which is the limit")
	e.gets(request("session/close", `{"sessionId":"1"}`)+"\n", answered)
	e.gets(open, answered)
}

func TestABurstOfNotificationsEndsNothing(t *testing.T) {
	e := newEditor(t)
	for _, method := range []string{"session/cancel", "_other"} {
		notice := fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":{"sessionId":"1"}}`+"\n", method)
		e.gets(strings.Repeat(notice, 5000)+hello+"\n", answered)
	}
}

func TestRequestsWithNoAnswerKeepToTheirLimit(t *testing.T) {
	var passed, refused strings.Builder
	// The SDK would never answer the first, so it must take no place.
	_ = newStream(&refused, nil).screen(strings.NewReader(`{"jsonrpc":2,"id":7,"method":"x"}`+strings.Repeat("\n"+hello, maxOwed+1)), &passed)
	first, last, _ := strings.Cut(refused.String(), "\n")
	if n := strings.Count(passed.String(), hello); n != maxOwed || !strings.Contains(first, `"id":7,"error"`) || !strings.Contains(last, "1024 requests have no answer yet") {
		t.Errorf("%d were passed on, and it said %s", n, &refused)
	}
}

func TestServersPastTheLimitAreSkipped(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	var given []proto.McpServer
	for i := range maxServers + 1 {
		given = append(given, proto.McpServer{Stdio: &proto.McpServerStdio{Name: fmt.Sprint("s", i), Command: "/bin/server"}})
	}
	if _, warnings := withServers(api.Flags{}, given); len(warnings) != 1 || !strings.HasSuffix(warnings[0], `"s64" is skipped: there may be at most 64`) {
		t.Error(warnings)
	}
}
