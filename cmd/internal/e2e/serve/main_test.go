//go:build linux

// Package serve tests `bulkhead mcp serve` with the official clients for Go and TypeScript, and with no model or key.
package serve

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/typescript"
)

func TestMain(m *testing.M) { harness.Main(m, typescript.Remove) }

func keyless(t *testing.T) *harness.User {
	t.Parallel()
	u := harness.New(t)
	u.Env = slices.DeleteFunc(u.Env, func(entry string) bool { return strings.HasSuffix(entry, harness.Key) })
	return u
}

// agent is another agent.
type agent struct {
	*mcp.ClientSession
	t        *testing.T
	progress chan string
}

func connect(t *testing.T, u *harness.User, flags ...string) *agent {
	t.Helper()
	a := &agent{t: t, progress: make(chan string, 1000)}
	client := mcp.NewClient(&mcp.Implementation{Name: "test-agent"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { a.progress <- r.Params.Message },
	})
	cmd := u.Command(append([]string{"mcp", "serve"}, flags...)...)
	cmd.Stderr = t.Output()
	var err error
	if a.ClientSession, err = client.Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	return a
}

// args are pairs of a name and a value.
func params(tool string, args ...string) *mcp.CallToolParams {
	named := map[string]string{}
	for pair := range slices.Chunk(args, 2) {
		named[pair[0]] = pair[1]
	}
	return &mcp.CallToolParams{Name: tool, Arguments: named}
}

// text is a result's, after "ok: " or "error: ".
func text(result *mcp.CallToolResult, err error) string {
	if err != nil {
		return "failure: " + err.Error()
	}
	return map[bool]string{false: "ok: ", true: "error: "}[result.IsError] + result.Content[0].(*mcp.TextContent).Text
}

func (a *agent) call(tool string, args ...string) string {
	return text(a.CallTool(a.t.Context(), params(tool, args...)))
}

// begin makes a call that the test can cancel.
func (a *agent) begin(p *mcp.CallToolParams) (result <-chan string, cancel func()) {
	ctx, cancel := context.WithCancel(a.t.Context())
	got := make(chan string, 1)
	go func() { got <- text(a.CallTool(ctx, p)) }()
	return got, cancel
}

func quoted(words ...string) string {
	encoded, _ := json.Marshal(words)
	return string(encoded)
}
