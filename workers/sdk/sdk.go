// Package sdk is what a worker is written with: typed tools, served to the
// supervisor on standard input and output. It trusts the supervisor.
package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"

	"bulkhead/workers/sdk/link"
	"bulkhead/workers/sdk/wire"
)

// Worker is what one process serves. Any part may be left out.
type Worker struct {
	Tools []Tool
	// Pipes are byte streams that the supervisor opens by name. One ends when its function returns.
	Pipes map[string]func(ctx context.Context, args json.RawMessage, pipe *link.Pipe) error
	// Agent runs the agent loop, for as long as its stream lasts.
	Agent func(ctx context.Context, stream *Stream[wire.AgentOut, wire.AgentIn], dial Dialer) error
	// Exec runs one of the user's own commands. ctx ends with its stream.
	Exec func(ctx context.Context, stream *Stream[wire.ExecOut, wire.ExecIn]) error
}

// Stream sends S and receives R.
type Stream[S, R any] = link.Stream[S, R]

// Dialer opens a channel to the supervisor, which is a worker's only way out.
type Dialer func() (net.Conn, error)

// Call is a running call, as its tool sees it.
type Call struct {
	wire.Call
	// Progress takes output to show while the call runs. It never blocks: what
	// comes faster than it can be shown is skipped.
	Progress io.Writer
	// Dial may be used only by a worker with egress, and may be kept after the call.
	Dial Dialer
}

// Tool is a named, typed function. Make one with NewTool.
type Tool struct {
	name string
	run  func(context.Context, Call) (wire.Result, error)
}

// AnyOther names the tool that takes the calls which no other does.
const AnyOther = "*"

// NewTool makes a tool whose arguments are decoded into an A. ctx ends when the
// call is cancelled. An error from run goes to the model as a failed result,
// with the other fields of the result that came with it.
func NewTool[A any](name string, run func(ctx context.Context, call Call, args A) (wire.Result, error)) Tool {
	return Tool{name, func(ctx context.Context, call Call) (wire.Result, error) {
		var args A
		if err := json.Unmarshal(call.Args, &args); err != nil {
			return wire.Result{}, fmt.Errorf("bad arguments for %s: %w", name, err)
		}
		return run(ctx, call, args)
	}}
}

// NewService makes a tool that only the supervisor calls. Its answer travels as the result's Data.
func NewService[A, R any](name string, run func(ctx context.Context, call Call, args A) (R, error)) Tool {
	return NewTool(name, func(ctx context.Context, call Call, args A) (wire.Result, error) {
		answer, err := run(ctx, call, args)
		if err != nil {
			return wire.Result{}, err
		}
		data, err := json.Marshal(answer)
		return wire.Result{Data: data}, err
	})
}

// Name is the name that the tool is called by.
func (t Tool) Name() string { return t.name }

// Run makes one call, in this process.
func (t Tool) Run(ctx context.Context, call Call) wire.Result {
	if call.Progress == nil {
		call.Progress = io.Discard
	}
	result, err := t.run(ctx, call)
	if err != nil {
		result.Text, result.IsError = err.Error(), true
	}
	return result
}
