package mcpserve

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bulkhead/policy"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/spec"
	"bulkhead/workers/sdk/wire"
)

func TestNoHintIsMilderThanTheGrant(t *testing.T) {
	for _, tool := range spec.Tools() {
		row, _ := policy.Tool(tool.Name)
		if hints := annotations(tool.Name); hints.ReadOnlyHint && row.Effects&(policy.WriteFs|policy.Exec) != 0 || row.Effects.Has(policy.Net) && !*hints.OpenWorldHint {
			t.Errorf("%s has %+v", tool.Name, hints)
		}
	}
	for _, tool := range []string{"mcp__any__tool", "job_stop", "todo", "write", "forget"} {
		if hints := annotations(tool); hints.ReadOnlyHint || hints.IdempotentHint || !*hints.DestructiveHint {
			t.Errorf("%s has %+v", tool, hints)
		}
	}
}

// recorder stands for a supervisor.
type recorder struct {
	Supervisor
	sent []string
}

func (r *recorder) Send(request api.Request) {
	var tools []string
	for _, call := range request.Calls {
		tools = append(tools, call.Tool)
	}
	if request.Interrupt {
		tools = []string{"interrupt"}
	}
	r.sent = append(r.sent, strings.Join(tools, "+"))
}

type silence struct{}

func (silence) Lines(string)       {}
func (silence) Status(string) bool { return false }

func TestOnlyCallsThatChangeNothingShareABatchAndItsInterrupt(t *testing.T) {
	to := &recorder{}
	q := newQueue(t.Context(), to, api.SessionInfo{}, Options{Log: silence{}})
	var calls []*call
	var cancels []func()
	for _, tool := range []string{"bash", "write", "read", "web_fetch", "web_search", "edit", "grep"} {
		ctx, cancel := context.WithCancel(t.Context())
		calls, cancels = append(calls, &call{Request: wire.Request{Tool: tool}, wanted: ctx, outcome: make(chan wire.Outcome, 1)}), append(cancels, cancel)
	}
	q.waiting = slices.Clone(calls)
	cancel := func(i int) { cancels[i](); q.drop(calls[i]) }
	finish := func() {
		if err := q.hear(api.Event{Done: &api.Done{Outcomes: make([]wire.Outcome, len(q.batch))}}); err != nil {
			t.Fatal(err)
		}
		q.next()
	}
	q.next()
	cancel(1)
	finish()
	_ = q.hear(api.Event{Call: &api.Call{ID: "c2"}, Result: &api.Result{Text: "early"}})
	if got := <-calls[2].outcome; got.Text != "early" {
		t.Errorf("read got %+v", got)
	}
	if cancel(3); len(to.sent) != 2 {
		t.Errorf("a call that is wanted was interrupted: %q", to.sent)
	}
	cancel(4)
	finish()
	cancel(0) // long over
	finish()
	if want := []string{"bash", "read+web_fetch+web_search", "interrupt", "edit", "grep"}; !slices.Equal(to.sent, want) {
		t.Errorf("sent %q", to.sent)
	}
}

func TestOnlyImagesGoOnAsImages(t *testing.T) {
	for url, isImage := range map[string]bool{"data:image/png;base64,AAAA": true, "data:text/html;base64,AAAA": false, "data:image/png;base64,*": false, "https://a.example": false} {
		if _, got := image(url).(*mcp.ImageContent); got != isImage {
			t.Errorf("%s: %v", url, got)
		}
	}
}

func TestBulkheadIsKnownUnderEitherProtocol(t *testing.T) {
	for message, refused := range map[string]bool{
		`{"method":"initialize","params":{"clientInfo":{"name":"bulkhead"}}}`:                                   true,
		`{"method":"server/discover","params":{"_meta":{"` + mcp.MetaKeyClientInfo + `":{"name":"bulkhead"}}}}`: true,
		`{"method":"initialize","params":{"clientInfo":{"name":"other"}}}`:                                      false,
	} {
		if _, err := Greeted(strings.NewReader(message + "\r\n")); (err != nil) != refused {
			t.Errorf("%s: %v", message, err)
		}
	}
}

func FuzzGreetedTakesNothing(f *testing.F) {
	f.Add([]byte("{}\n{}"))
	f.Add(bytes.Repeat([]byte("x"), 2*maxGreeting))
	f.Fuzz(func(t *testing.T, input []byte) {
		if rest, err := Greeted(bytes.NewReader(input)); err == nil {
			if got, _ := io.ReadAll(rest); !bytes.Equal(got, input) {
				t.Fatalf("got %q", got)
			}
		}
	})
}
