package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk/wire"
)

// maxListings bounds the rounds of withoutBarred.
const maxListings = 20

// withoutBarred adds to a diff's or a log's arguments the pathspecs that leave out each of its files that a read rule covers.
// A log of some paths that loses a commit goes further back, so it is listed until it brings no more. The note says that some were left out.
func withoutBarred(ctx context.Context, granted wire.Scope, options, args []string, revision string) (specs []string, note string, _ error) {
	git := func(args ...string) (string, error) {
		return output(program(ctx, granted.Workspace, "git", slices.Concat(options, args)...))
	}
	up, err := git("rev-parse", "--show-cdup")
	if err == nil && revision != "" {
		err = onlyCommits(git, revision)
	}
	if err != nil {
		return nil, "", err
	}
	bars, whose, from, end := scope.Scope(granted).Bars(), scope.Scope(granted).Whose("read"), "", slices.Index(args, "--")
	listing := slices.Concat(args[:end], []string{"--name-only", "-z", "--no-relative", "--format="}, args[end:])
	for range maxListings {
		names, err := git(slices.Concat(listing, specs)...)
		if errors.Is(err, errTooLong) {
			break
		} else if err != nil {
			return nil, "", err
		}
		known := len(specs)
		for _, name := range slices.Compact(slices.Sorted(strings.SplitSeq(names, "\x00"))) {
			if path := filepath.Join(granted.Workspace, strings.TrimSpace(up), name); name != "" && bars(path) != nil {
				specs, from = append(specs, ":(top,exclude,literal)"+name), cmp.Or(from, whose(path))
				note = "[What a read rule" + from + " covers is left out.]"
			}
		}
		if len(specs) == known {
			return specs, note, nil
		} else if len(specs) > maxPaths {
			break
		}
	}
	return nil, "", fmt.Errorf("it has too many files to leave out those that a read rule%s covers\nName some paths, or fewer commits.", from)
}

// onlyCommits refuses the hash of a file or a folder, whose content would be shown under a name that no rule covers.
func onlyCommits(git func(args ...string) (string, error), revision string) error {
	objects, err := git("rev-parse", "--revs-only", revision, "--")
	if err != nil {
		return err
	}
	for object := range strings.FieldsSeq(objects) {
		if _, err := git("rev-parse", "--quiet", "--verify", strings.TrimPrefix(object, "^")+"^{commit}"); err != nil {
			return fmt.Errorf("%.200q is not a commit or a range of commits, and a read rule may cover what it names", revision)
		}
	}
	return nil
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
