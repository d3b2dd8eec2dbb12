package mcpserve

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"bulkhead/supervisor/api"
)

// busy stands for a supervisor with one tool, whose calls never end.
type busy chan api.Event

func (b busy) Events() <-chan api.Event { return b }
func (busy) Err() error                 { return nil }
func (b busy) Send(r api.Request) {
	if r.Consult != nil {
		b <- api.Event{Consulted: &api.Consulted{Data: []byte(`[{"name":"bash","schema":{"type":"object"}}]`)}}
	}
}

// agent writes its own lines.
type agent struct {
	*testing.T
	io.Writer
	answers *bufio.Reader
	ended   chan error
	sent    int
}

func newAgent(t *testing.T) *agent {
	in, send := io.Pipe()
	hear, out := io.Pipe()
	t.Cleanup(func() { _ = hear.Close() })
	a := &agent{T: t, Writer: send, answers: bufio.NewReader(hear), ended: make(chan error, 1)}
	go func() {
		defer in.Close()
		a.ended <- Serve(t.Context(), make(busy, 1), api.SessionInfo{}, Options{In: in, Out: out, Log: silence{}})
	}()
	a.send("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}`)
	a.hears(`"result"`)
	return a
}

func (a *agent) send(method, params string) {
	a.sent++
	fmt.Fprintf(a, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", a.sent, method, params)
}

func (a *agent) hears(want string) {
	a.Helper()
	if line, err := a.answers.ReadString('\n'); !strings.Contains(line, want) {
		a.Fatalf("got %.200q, %v, want %s", line, err, want)
	}
}

func (a *agent) endsWith(want string) {
	a.Helper()
	if err := <-a.ended; !strings.Contains(fmt.Sprint(err), want) {
		a.Errorf("it ended with %v, want %s", err, want)
	}
}

func TestAMessagePastTheLimitEndsTheServer(t *testing.T) {
	a := newAgent(t)
	a.send("ping", "{}"+strings.Repeat(" ", maxMessage-100))
	a.hears(`"id":2,"result"`)
	fmt.Fprint(a, "{"+strings.Repeat(" ", maxMessage)) // and no end
	a.endsWith("of at most 16 MiB")
}

func TestCallsKeepToTheirLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAgent(t)
		call := func(size int) {
			a.send("tools/call", `{"name":"bash","arguments":{`+strings.Repeat(" ", size-2)+`}}`)
			synctest.Wait()
		}
		call(maxArguments + 1)
		a.hears("over the limit of 4 MiB")
		call(maxArguments)
		for range maxOpen - 1 {
			call(2)
		}
		a.send("ping", "{}")
		a.hears(fmt.Sprintf(`"id":%d,"result":{}`, a.sent)) // so none was refused
		call(2)
		a.hears("256 calls are waiting already")
	})
}

func TestAnAgentThatDoesNotReadIsGivenUp(t *testing.T) {
	a := newAgent(t)
	for range maxOwed + 1 {
		a.send("ping", "{}")
		a.hears(`"result"`)
	}
	for range 2 * maxOwed {
		a.send("ping", "{}")
	}
	a.endsWith("over 4096 requests")
}
