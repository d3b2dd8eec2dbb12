// Package tool is what a plugin is written with. A plugin is a program whose main calls [Serve]:
//
//	type args struct {
//		Name string `json:"name" jsonschema:"whom to greet"`
//	}
//
//	func main() {
//		tool.Serve(tool.New("greet", "Greets a person.", func(_ context.Context, a args) (string, error) {
//			return "Hello, " + a.Name, nil
//		}))
//	}
//
// Bulkhead runs it in a sandbox with the paths, hosts and secrets that the user's settings name, and
// nothing that it says can widen those. It does not have to be rebuilt for a new release of Bulkhead.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"bulkhead/workers/sdk/tool/protocol"
)

// Tool is a function that a model can call. Make one with [New].
type Tool struct {
	spec protocol.Tool
	run  func(context.Context, json.RawMessage) (string, error)
}

// New makes a tool. Its name has letters, digits and hyphens, with single underscores between them.
//
// A is a struct, from which the schema is inferred: a field's json tag names it, omitempty makes it
// optional, and its jsonschema tag describes it. Arguments that do not fit never reach run. New panics
// if A has no such schema.
//
// The model gets the text that run returns, or its error. ctx ends when the call is cancelled.
// Several calls may run at once.
func New[A any](name, description string, run func(ctx context.Context, args A) (string, error)) Tool {
	schema, err := jsonschema.For[A](nil)
	var checker *jsonschema.Resolved
	var encoded []byte
	if err == nil && schema.Type != "object" {
		err = fmt.Errorf("%T is not a struct", *new(A))
	}
	if err == nil {
		checker, err = schema.Resolve(nil)
	}
	if err == nil {
		encoded, err = json.Marshal(schema)
	}
	if err != nil {
		panic(fmt.Sprintf("the arguments of the tool %s have no schema: %v", name, err))
	}
	return Tool{protocol.Tool{Name: name, Description: description, Schema: encoded}, func(ctx context.Context, raw json.RawMessage) (string, error) {
		var loose any
		var args A
		err := json.Unmarshal(raw, &loose)
		if err == nil {
			err = checker.Validate(loose)
		}
		if err == nil {
			err = json.Unmarshal(raw, &args)
		}
		if err != nil {
			return "", fmt.Errorf("bad arguments: %w", err)
		}
		return run(ctx, args)
	}}
}

// Serve is the whole of a plugin's main. It returns when Bulkhead is done with the plugin.
func Serve(tools ...Tool) {
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: Handshake(), Plugins: PluginSet(tools...), Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Error}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return plugin.DefaultGRPCServer(append(options, grpc.MaxRecvMsgSize(protocol.MaxMessage)))
		},
	})
}

// Handshake is for a program that calls plugin.Serve itself, with [PluginSet] and a GRPCServer.
func Handshake() plugin.HandshakeConfig { return protocol.Handshake() }

// PluginSet is the tools as plugin.Serve takes them.
func PluginSet(tools ...Tool) plugin.PluginSet {
	return plugin.PluginSet{protocol.Name: &protocol.Plugin{Tools: server(tools)}}
}

// Workspace is the path of the session's workspace, given a call's ctx. Only the parts that the settings name can be read.
func Workspace(ctx context.Context) string {
	if c, ok := ctx.Value(callKey{}).(*call); ok {
		return c.workspace
	}
	return ""
}

// Progress shows the user a line while a call runs, given its ctx. The model does not see it.
func Progress(ctx context.Context, line string) {
	if c, ok := ctx.Value(callKey{}).(*call); ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.progress(line + "\n")
	}
}

type callKey struct{}

type call struct {
	workspace string
	mu        sync.Mutex
	progress  func(string)
}

type server []Tool

func (s server) Describe() (d protocol.Description) {
	for _, t := range s {
		d.Tools = append(d.Tools, t.spec)
	}
	return d
}

func (s server) Call(ctx context.Context, in protocol.Call, progress func(string)) (result protocol.Result) {
	at := slices.IndexFunc(s, func(t Tool) bool { return t.spec.Name == in.Tool })
	if at < 0 {
		return protocol.Result{Text: fmt.Sprintf("there is no tool named %q", in.Tool), IsError: true}
	}
	c := &call{workspace: in.Workspace, progress: progress}
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "panic: %v\n%s", cause, debug.Stack())
			result = protocol.Result{Text: fmt.Sprintf("the tool %s panicked: %v", in.Tool, cause), IsError: true}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.progress = func(string) {} // a goroutine may outlive the call
	}()
	text, err := s[at].run(context.WithValue(ctx, callKey{}, c), in.Args)
	if err != nil {
		return protocol.Result{Text: err.Error(), IsError: true}
	}
	return protocol.Result{Text: text}
}
