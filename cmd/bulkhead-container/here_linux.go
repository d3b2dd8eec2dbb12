package main

import (
	"context"

	"bulkhead/sandbox"
	"bulkhead/sandbox/containerd"
	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/local"
)

func chooseHere(ctx context.Context, c launcher.Choice) (sandbox.Backend, sandbox.Facts, error) {
	return local.Only(ctx, containerd.Backend(), c.Query)
}
