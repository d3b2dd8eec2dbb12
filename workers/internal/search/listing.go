package search

import (
	"context"
	"strings"
	"time"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/folder"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// The bounds of a listing.
const (
	maxListed      = 200_000
	maxListedBytes = 6 << 20
	listingTime    = 10 * time.Second
)

// Listing is the inspector's tool that names the workspace's files, and adds what commands finds.
func Listing(commands func(context.Context, scope.Scope) (texts map[string]string, warnings []string)) sdk.Tool {
	return sdk.NewService(wire.ToolListing, func(ctx context.Context, call sdk.Call, _ struct{}) (relayed.Listing, error) {
		listing, err := list(ctx, scope.Scope(call.Scope))
		listing.Commands, listing.Warnings = commands(ctx, scope.Scope(call.Scope))
		return listing, err
	})
}

func list(ctx context.Context, granted scope.Scope) (relayed.Listing, error) {
	listing := relayed.Listing{Paths: []string{}}
	place, err := find(granted, ".")
	if err != nil {
		return listing, err
	}
	defer place.Close()
	ctx, stop := context.WithTimeout(ctx, listingTime)
	defer stop()
	bytes, last := 0, ""
	add := func(path string) {
		if bytes += len(path); len(listing.Paths) == maxListed || bytes > maxListedBytes {
			stop()
		} else if scope.Quote(path) == path { // any other cannot be typed
			listing.Paths = append(listing.Paths, path)
		}
	}
	w := &walker{granted: granted, depth: -1, leave: func(dir *folder.Folder) { dir.Close() }}
	w.visit = func(f found) {
		for i := range len(f.prefix) {
			if above := f.prefix[:i+1]; f.prefix[i] == '/' && !strings.HasPrefix(last, above) {
				add(above)
			}
		}
		last = f.prefix
		add(f.prefix + f.name)
	}
	err = w.walk(ctx, place)
	listing.Cut = ctx.Err() != nil
	return listing, err
}
