//go:build !unix

package shell

import (
	"context"
	"errors"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

var errUnsupported = errors.New("commands cannot be run on this system\nUse Bulkhead on Linux.")

type shell struct{}

func newShell() *shell { return &shell{} }

func (*shell) bash(context.Context, sdk.Call, catalog.BashArgs) (wire.Result, error) {
	return wire.Result{}, errUnsupported
}

func (*shell) exec(context.Context, *sdk.Stream[wire.ExecOut, wire.ExecIn]) error {
	return errUnsupported
}
