package lsp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/diagnostics"
	"bulkhead/workers/internal/lsp/internal/client"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk/wire"
)

// problems opens a project's files that are there, and returns what wanted picks from all that the server has found in the granted folder.
func (j *job) problems(ctx context.Context, s *session, wanted func(path string, d client.Diagnostic) bool) (found diagnostics.Findings, unjudged []string, _ error) {
	var opened []string
	for _, path := range s.project.files {
		if f, err := load(j.granted, path); err == nil {
			s.open(f)
			opened = append(opened, f.path)
		}
	}
	all, unjudged, err := s.Problems(ctx, opened)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if _, inside := scope.Within(s.project.top, path); !inside || j.sightOf(path) != quoted {
			continue
		}
		for _, d := range all[path] {
			if wanted(path, d) {
				found.Add(path, max(d.Range.Start.Line, 0)+1, max(d.Range.Start.Character, 0)+1, d.Severity == 2, d.Message)
			}
		}
	}
	return found, unjudged, err
}

// diagnose answers the model's own call. It is an error unless all was checked and had none.
func (j *job) diagnose(ctx context.Context, args catalog.LSPArgs) (wire.Result, error) {
	paths := args.Paths
	if args.Path != "" || len(paths) == 0 {
		paths = append(paths, args.Path)
	}
	if len(paths) > maxOpen {
		return wire.Result{}, fmt.Errorf("there are over %d files\nFor a whole project, use the diagnostics tool.", maxOpen)
	}
	var projects []project
	for _, path := range paths {
		f, err := load(j.granted, path)
		if err != nil {
			return wire.Result{}, err
		}
		if p, err := j.projectOf(f.path); err != nil {
			return wire.Result{}, err
		} else if !gather(&projects, p) {
			return wire.Result{}, fmt.Errorf("the files are in over %d projects\nName fewer.", maxProjects)
		}
	}
	var out strings.Builder
	var failed bool
	for _, p := range projects {
		err := j.asking(ctx, p, func(s *session) error {
			found, unjudged, err := j.problems(ctx, s, func(path string, _ client.Diagnostic) bool { return slices.Contains(p.files, path) })
			if err != nil {
				return err
			}
			if len(unjudged) < len(p.files) {
				fmt.Fprintf(&out, "%s finds %s.\n%s", s.Name, found.Tally(), found.Report(j.granted, false))
			}
			for _, path := range unjudged {
				fmt.Fprintf(&out, "%s has said nothing of %s, which may not have been checked.\n", s.Name, j.granted.Show(path))
			}
			failed = failed || found.HasErrors() || len(unjudged) > 0
			return nil
		})
		if err != nil {
			return wire.Result{}, errors.New(out.String() + err.Error())
		}
	}
	return wire.Result{Text: strings.TrimSpace(out.String()), IsError: failed}, nil
}
