package files

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"bulkhead/workers/internal/scope"
)

// missing names a file or a folder above it that looks the same as the one that is not there.
func missing(granted scope.Scope, path string) error {
	if other := lookAlike(granted, path); other != "" {
		return fmt.Errorf("%w\nThere is one with its accents in another Unicode form: %+q.", fs.ErrNotExist, other)
	}
	return fs.ErrNotExist
}

func lookAlike(granted scope.Scope, path string) string {
	exists := func(path string) bool {
		place, err := granted.ForRead(path)
		if err != nil {
			return false
		}
		defer place.Close()
		return place.Info != nil && granted.Bars()(place.Path) == nil
	}
	for ; norm.NFC.String(path) != norm.NFD.String(path) && path != filepath.Dir(path) && !exists(path); path = filepath.Dir(path) {
		for _, other := range []string{norm.NFC.String(path), norm.NFD.String(path)} {
			if exists(other) {
				return other
			}
		}
	}
	return ""
}

// InAnotherCase finds what is saved in place of the workspace's FOLDER/NAME, which is missing. Without one it returns "".
func InAnotherCase(granted scope.Scope, wanted string) string {
	entries := func(dir, name string) []string {
		place, err := granted.ForRead(dir)
		if err != nil {
			return nil
		}
		defer place.Close()
		if place.Info == nil || !place.Info.IsDir() {
			return nil
		}
		found, _ := inAnyCase(place, name) // one that cannot be listed shows none
		return found
	}
	folder, name, _ := strings.Cut(wanted, "/")
	for _, dir := range entries(".", folder) {
		for _, found := range entries(dir, name) {
			if saved := dir + "/" + found; saved != wanted {
				return saved
			}
		}
	}
	return ""
}

// inAnyCase lists, in order, a folder's entries that have one of the names, letter case aside.
func inAnyCase(folder *scope.Place, wanted ...string) (found []string, _ error) {
	dir, err := folder.Dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	for err == nil {
		var names []string
		names, err = dir.Readdirnames(maxEntries)
		found = append(found, slices.DeleteFunc(names, func(name string) bool {
			return !slices.ContainsFunc(wanted, func(want string) bool { return strings.EqualFold(name, want) })
		})...)
	}
	slices.Sort(found)
	return found, nil
}
