//go:build !unix

package shell

import (
	"context"
	"errors"

	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

var errUnsupported = errors.New("commands cannot be run on this system\nUse Bulkhead on Linux.")

type shell struct{}

func newShell() *shell { return &shell{} }

func (*shell) tools() []sdk.Tool {
	tools := []sdk.Tool{sdk.NewService(wire.ToolWalls, func(context.Context, sdk.Call, wire.Walls) (struct{}, error) { return struct{}{}, nil })}
	for _, name := range []string{"bash", "terminal", "job_output", "job_input", "job_stop"} {
		tools = append(tools, sdk.NewTool(name, func(context.Context, sdk.Call, struct{}) (wire.Result, error) {
			return wire.Result{}, errUnsupported
		}))
	}
	return tools
}

func (*shell) exec(context.Context, *sdk.Stream[wire.ExecOut, wire.ExecIn]) error {
	return errUnsupported
}
