//go:build !linux

package main

import (
	"context"
	"fmt"

	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
)

func chooseHere(_ context.Context, c launcher.Choice) (sandbox.Backend, sandbox.Facts, error) {
	return nil, sandbox.Facts{}, fmt.Errorf("there is no sandbox mode %q on this system\nRun `bulkhead doctor` to see what works here.", c.Mode)
}
