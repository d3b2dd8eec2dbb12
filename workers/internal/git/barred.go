package git

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk/wire"
)

// maxListings bounds the rounds of withoutBarred.
const maxListings = 20

// withoutBarred adds to a diff's or a log's arguments the pathspecs that leave out each of its files that a read rule covers.
// A log that loses a commit goes further back, so it is listed until it brings no more.
func withoutBarred(ctx context.Context, granted wire.Scope, options, args []string) (specs []string, _ error) {
	git := func(args ...string) (string, error) {
		return output(program(ctx, granted.Workspace, "git", slices.Concat(options, args)...))
	}
	up, err := git("rev-parse", "--show-cdup")
	if err != nil {
		return nil, err
	}
	bars, end := scope.Scope(granted).Bars(), slices.Index(args, "--")
	listing := slices.Concat(args[:end], []string{"--name-only", "-z", "--no-renames", "--no-relative", "--format="}, args[end:])
	for range maxListings {
		names, err := git(slices.Concat(listing, specs)...)
		if errors.Is(err, errTooLong) {
			break
		} else if err != nil {
			return nil, err
		}
		known := len(specs)
		for _, name := range slices.Compact(slices.Sorted(strings.SplitSeq(names, "\x00"))) {
			if name != "" && bars(filepath.Join(granted.Workspace, strings.TrimSpace(up), name)) != nil {
				specs = append(specs, ":(top,exclude,literal)"+name)
			}
		}
		if len(specs) == known {
			return specs, nil
		} else if len(specs) > maxPaths {
			break
		}
	}
	return nil, errors.New("it has too many files to leave out those that a read rule covers\nName some paths, or fewer commits.")
}

// refuseBarred returns the error for the first of the paths that a read rule covers.
func refuseBarred(granted wire.Scope, paths []string) error {
	bars := scope.Scope(granted).Bars()
	for _, path := range paths {
		relative, _ := inWorkspace(granted, path) // pathspecs has refused any other
		if err := bars(filepath.Join(granted.Workspace, relative)); err != nil {
			return err
		}
	}
	return nil
}
