package crawl

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/folder"
	"bulkhead/workers/internal/ignore"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
	"bulkhead/workers/internal/warden"
	"bulkhead/workers/sdk/wire"
)

const maxFile = 1 << 20

var errLeftOut = errors.New("it is not for the index")

// sources is what may be indexed.
type sources struct {
	granted scope.Scope
	// roots has the workspace, and then the documents.
	roots []string
	hide  ignore.Patterns
}

func newSources(granted scope.Scope, args wire.Crawl) *sources {
	return &sources{granted, append([]string{granted.Workspace}, args.Documents...), ignore.NewPatterns(args.Hide)}
}

func (s *sources) absolute(path string) string {
	if path = filepath.FromSlash(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.granted.Workspace, path)
}

// admits goes by a file's name. No warden looks at the documents, and an index may leave the machine,
// so this is stricter than hiding: it asks nobody whether git tracks the file.
func (s *sources) admits(path string) bool {
	if scope.Quote(path) != path || warden.Secretive(filepath.Base(path), nil) {
		return false
	}
	for i, root := range s.roots {
		rel, ok := scope.Within(root, s.absolute(path))
		if !ok {
			continue
		}
		names := strings.Split(filepath.ToSlash(rel), "/")
		hidden, _ := s.hide.Match(names)
		dotted := slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, ".") })
		return !hidden && !slices.ContainsFunc(names, scope.IsGit) && (i == 0 || !dotted)
	}
	return false
}

func stamp(info folder.Info) string {
	return fmt.Sprintf("%x.%x.%x", info.Size, info.Modified, info.Changed)
}

func sizeIn(stamp string) string {
	size, _, _ := strings.Cut(stamp, ".")
	return size
}

// read follows no link. A file that is not text, or is a key, comes with no Text.
func (s *sources) read(path string) (relayed.File, error) {
	file := relayed.File{Path: path}
	if !s.admits(path) {
		return file, errLeftOut
	}
	place, err := s.granted.ForRead(s.absolute(path))
	if err != nil {
		return file, err
	}
	defer place.Close()
	if place.Path != s.absolute(path) || place.Info == nil || place.Dir == nil {
		return file, errLeftOut
	}
	dir, err := folder.Of(place.Dir, place.HiddenIDs)
	if err != nil {
		return file, err
	}
	defer dir.Close()
	opened, err := dir.Open(place.Name)
	if err != nil {
		return file, err
	}
	defer opened.Close()
	raw, err := io.ReadAll(io.LimitReader(opened, maxFile+1))
	// The stamp is taken last, so that a change during the read shows in it.
	info, unknown := dir.Lstat(place.Name)
	if err = errors.Join(err, unknown); err != nil || len(raw) > maxFile {
		return file, errors.Join(err, errLeftOut)
	}
	file.Stamp = stamp(info)
	if body, _, err := text.Decode(raw); err == nil && !warden.Secretive(place.Name, raw) {
		file.Text = text.View(body)
	}
	return file, nil
}
