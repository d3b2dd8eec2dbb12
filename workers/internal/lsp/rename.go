package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/servers"
	"bulkhead/workers/internal/files"
	"bulkhead/workers/internal/lsp/internal/client"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// maxPatchBytes keeps the patches well inside one message between workers.
const maxPatchBytes = 4 << 20

// rename works out the patches for a call to lsp_rename, of which it is given the arguments, the settings and the barred paths.
func (s *service) rename(ctx context.Context, call sdk.Call, asked wire.Call) (patches []files.Patch, _ error) {
	var args catalog.LSPRenameArgs
	if err := json.Unmarshal(asked.Args, &args); err != nil {
		return nil, err
	}
	name, a := strings.TrimSpace(args.NewName), address{args.Path, args.Line, strings.TrimSpace(args.Symbol), args.Occurrence}
	// Some servers put in whatever they are given.
	if name == "" || len(name) > maxName || strings.ContainsFunc(name, func(r rune) bool { return !inName(r) && !strings.ContainsRune("$#@'-?!", r) }) ||
		unicode.IsDigit([]rune(name)[0]) {
		return nil, fmt.Errorf("new_name must be one name, with no qualifier, of up to %d bytes", maxName)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	j := &job{service: s, granted: scope.Scope(call.Scope), setting: servers.InForce(asked.Settings)}
	j.granted.Barred = asked.Scope.Barred
	ctx, cancel := j.within(ctx, j.setting.Timeout)
	defer cancel()
	err := j.at(ctx, a, func(s *session, spot client.Spot) (err error) {
		patches, err = j.patches(ctx, s, spot, lastName(a.symbol), name)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%w\nNothing was renamed.", err)
	}
	return patches, nil
}

func (j *job) patches(ctx context.Context, s *session, spot client.Spot, old, name string) (patches []files.Patch, _ error) {
	edits, touched, err := j.edits(ctx, s, spot, name)
	// Servers differ on whether a byte order mark on disk takes up a column. In what they are sent there is none.
	if marked := slices.DeleteFunc(slices.Collect(maps.Values(touched)), func(f *file) bool { return !f.marked || slices.Contains(s.Opened(), f.path) }); len(marked) > 0 {
		for _, f := range marked {
			s.open(f)
		}
		edits, touched, err = j.edits(ctx, s, spot, name)
	}
	if err != nil {
		return nil, err
	}
	if changed, err := j.sync(ctx, s); err != nil || changed {
		return nil, cmp.Or(err, errors.New("files changed while the server was at work: try again"))
	}
	for _, path := range slices.Sorted(maps.Keys(touched)) {
		f := touched[path]
		if !strings.Contains(f.body, old) {
			return nil, fmt.Errorf("%s would change %s, which does not have that name in it", s.Name, f.shown)
		} else if strings.Count(f.body, "\r") != strings.Count(f.body, "\r\n") {
			return nil, fmt.Errorf("%s has a carriage return that ends no line, and servers count its lines in different ways", f.shown)
		}
		patch := files.Patch{Path: f.path, Before: f.hash(), Splices: f.splices(edits[path], s.project.runes)}
		// A server sees a file twice if a link leads to it.
		if !slices.ContainsFunc(patches, func(other files.Patch) bool {
			return other.Path == f.path && slices.Equal(other.Splices, patch.Splices)
		}) {
			patches = append(patches, patch)
		}
	}
	if encoded, _ := json.Marshal(patches); len(encoded) > maxPatchBytes { // it is strings and numbers
		return nil, fmt.Errorf("the edits of %s are over the limit of %d MiB", s.Name, maxPatchBytes>>20)
	}
	return patches, nil
}

// edits asks the server, and reads the files that it would change.
func (j *job) edits(ctx context.Context, s *session, spot client.Spot, name string) (map[string][]client.TextEdit, map[string]*file, error) {
	edits, err := s.Rename(ctx, spot, name)
	maps.DeleteFunc(edits, func(_ string, list []client.TextEdit) bool { return len(list) == 0 })
	if err != nil {
		return nil, nil, err
	} else if len(edits) == 0 {
		return nil, nil, fmt.Errorf("%s finds nothing to rename there", s.Name)
	} else if len(edits) > files.MaxPatches {
		return nil, nil, fmt.Errorf("the rename would change %d files, which is over the limit of %d", len(edits), files.MaxPatches)
	}
	touched := map[string]*file{}
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		if touched[path], err = load(j.granted, path); err != nil {
			return nil, nil, fmt.Errorf("the rename reaches another file: %w", err)
		}
	}
	return edits, touched, nil
}

// splices are in order. Whether they overlap is for the worker that applies them to judge.
func (f *file) splices(edits []client.TextEdit, runes bool) []files.Splice {
	splices := make([]files.Splice, len(edits))
	for i, edit := range edits {
		splices[i] = files.Splice{From: f.offset(edit.Range.Start, runes), To: f.offset(edit.Range.End, runes), Text: edit.NewText}
	}
	slices.SortStableFunc(splices, func(a, b files.Splice) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	return slices.CompactFunc(splices, func(a, b files.Splice) bool { return a == b && a.From < a.To })
}
