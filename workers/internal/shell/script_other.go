//go:build !unix

package shell

import (
	"context"

	"bulkhead/workers/sdk/wire"
)

// Run is not supported on this system.
func (Script) Run(context.Context, wire.Scope) (Ended, error) { return Ended{}, errUnsupported }
