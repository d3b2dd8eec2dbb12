package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/catalog/servers"
	"bulkhead/workers/internal/lsp/internal/client"
	"bulkhead/workers/internal/scope"
)

// The calls in this file are those that the agent adds. Nobody asked for them, so they say nothing unless they have news.

const (
	// maxDelays is how many of them in a row may run out of time before a project is left alone.
	maxDelays = 4
	// maxFound and maxDependencies are the most definitions from a project, and from what it uses.
	maxFound, maxDependencies = 40, 10
)

func (j *job) errAbsent() error {
	return errors.New(strings.Join(append([]string{servers.Absent}, j.absent()...), " "))
}

// trying has a project's server do something, unless it has failed before. It returns, once, why it is given up.
func (j *job) trying(ctx context.Context, p project, do func(*session) error) (trouble string) {
	if j.troubles[p.projectID] >= maxDelays || ctx.Err() != nil {
		return ""
	}
	s, err := j.session(ctx, p)
	if err == nil {
		err = do(s)
	}
	_, refused := errors.AsType[*client.RefusedError](err)
	switch {
	case s != nil && s.Gone() != nil:
		err = s.Gone()
	case err == nil || refused || errors.Is(err, client.ErrNotOffered):
		delete(j.troubles, p.projectID)
		return ""
	case errors.Is(err, context.Canceled):
		return ""
	case errors.Is(err, context.DeadlineExceeded):
		// It may only be loading the project, and goes on with that.
		if j.troubles[p.projectID]++; j.troubles[p.projectID] < maxDelays {
			return ""
		}
		err = fmt.Errorf("%s keeps taking over %g s", p.launch.Name, j.limit.Seconds())
	}
	j.troubles[p.projectID] = maxDelays
	return fmt.Sprintf("%s %s\n", servers.Skipped, strings.Join(strings.Fields(err.Error()), " "))
}

// around takes a baseline before a batch's edits, and tells after them what they have added.
func (j *job) around(ctx context.Context, paths []string, after bool) (string, error) {
	var projects []project
	for _, path := range paths[:min(len(paths), maxOpen)] {
		if place, err := j.granted.ForRead(path); err == nil {
			place.Close()
			if p, err := j.projectOf(place.Path); err == nil {
				gather(&projects, p)
			}
		}
	}
	if projects == nil {
		return "", j.errAbsent()
	}
	var names []string
	var news, troubles string
	for _, p := range projects {
		var taken bool
		if at := slices.IndexFunc(j.running, func(s *session) bool { return s.project.projectID == p.projectID }); at >= 0 {
			b := j.running[at].baseline(j.agent)
			taken, b.taken = b.taken, false
		}
		if after && !taken {
			continue // nothing could be called new
		}
		troubles += j.trying(ctx, p, func(s *session) error {
			b, known := s.baseline(j.agent), s.baseline(j.agent).unjudged
			found, unjudged, err := j.problems(ctx, s, func(path string, d client.Diagnostic) bool {
				return p.Covers(path) && !aboutImport(d) && (!after || !slices.Contains(known, path))
			})
			if err != nil {
				return err
			}
			added := b.Advance(j.granted, found)
			if report := added.Report(j.granted, true); after && b.compared && report != "" {
				names, news = append(names, s.Name), news+report
			}
			b.taken, b.compared, b.unjudged = !after, true, unjudged
			return nil
		})
	}
	if news != "" {
		news = fmt.Sprintf("%s, by %s:\n%s", servers.Heading, strings.Join(slices.Compact(names), " and "), news)
	}
	return news + troubles, nil
}

func (s *session) baseline(agent string) *baseline {
	if s.baselines[agent] == nil {
		s.baselines[agent] = &baseline{}
	}
	return s.baselines[agent]
}

// aboutImport reports whether a problem is a dependency that was not found. A server does not see those that the shell has downloaded to its home.
func aboutImport(d client.Diagnostic) bool {
	return d.Source == "go list" || slices.Contains([]client.Code{"BrokenImport", "reportMissingImports", "reportMissingModuleSource", "pp_file_not_found"}, d.Code)
}

// find lists the definitions of exactly this name under a path, or if there is none, those in its dependencies.
func (j *job) find(ctx context.Context, path, symbol string) (string, error) {
	if len(j.absent()) == len(j.setting.Languages) {
		return "", j.errAbsent()
	}
	names := namesIn(symbol)
	projects, under, _, err := j.projectsAt(ctx, cmp.Or(path, "."))
	if err != nil || len(names) == 0 {
		return "", nil //nolint:nilerr // find_definition has said what is wrong
	}
	own, others, troubles := j.listing(), j.listing(), ""
	for _, p := range projects {
		if p.unindexed {
			continue
		}
		troubles += j.trying(ctx, p, func(s *session) error {
			// Servers differ in how they take qualifiers, and cut their lists short.
			found, err := j.searchIn(ctx, s, names[len(names)-1])
			if len(names) > 1 && err == nil {
				more, _ := s.Search(ctx, symbol)
				found = append(more, found...)
			}
			for _, one := range found {
				file := one.Location.URI.Path()
				_, below := scope.Within(under, file)
				_, inProject := scope.Within(p.top, file)
				switch {
				case !fits(one, names):
				case below && len(own.said) < maxFound:
					own.add(one.Location, label(one))
				case !inProject && under == p.top && len(others.said) < maxDependencies:
					others.add(one.Location, label(one))
				}
			}
			return err
		})
	}
	return cmp.Or(own.out.String(), others.out.String()) + troubles, nil
}

func namesIn(symbol string) []string {
	return strings.FieldsFunc(symbol, func(r rune) bool { return !inName(r) })
}

// fits reports whether a symbol has the last of the names, and the others name, in order, its folders, its file or what encloses it.
func fits(s client.Symbol, names []string) bool {
	own, _, _ := strings.Cut(s.Name, "()")
	if lastName(own) != names[len(names)-1] {
		return false
	}
	path, left := s.Location.URI.Path(), names[:len(names)-1]
	for _, part := range namesIn(strings.TrimSuffix(path, filepath.Ext(path)) + " " + s.ContainerName + " " + own) {
		if len(left) > 0 && strings.EqualFold(part, left[0]) {
			left = left[1:]
		}
	}
	return len(left) == 0
}
