package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bulkhead/workers/catalog/servers"
	"bulkhead/workers/internal/lsp/internal/client"
	"bulkhead/workers/internal/scope"
)

const (
	maxHover = 8000
	maxDepth = 20
)

// at has the server do something at an address. A mistake in the address starts no server.
func (j *job) at(ctx context.Context, a address, do func(*session, client.Spot) error) error {
	f, err := load(j.granted, a.path)
	if err != nil {
		return err
	}
	p, err := j.projectOf(f.path)
	if err != nil {
		return err
	}
	spot, err := f.spot(a, p.runes)
	if err != nil {
		return err
	}
	return j.asking(ctx, p, func(s *session) error {
		s.open(f)
		if err := s.Idle(ctx); err != nil {
			return err
		}
		return do(s, spot)
	})
}

func (j *job) aboutSymbol(ctx context.Context, operation string, a address) (text string, _ error) {
	err := j.at(ctx, a, func(s *session, spot client.Spot) (err error) {
		nothing := fmt.Sprintf("%s has no %s for %s there.", s.Name, operation, scope.Quote(a.symbol))
		var found []client.Location
		switch operation {
		case servers.Hover:
			text, err = j.hover(ctx, s, spot)
			text = cmp.Or(text, nothing)
			return err
		case servers.Definition:
			found, err = s.Definition(ctx, spot)
		default:
			found, err = s.References(ctx, spot)
		}
		slices.SortStableFunc(found, func(a, b client.Location) int {
			return cmp.Or(cmp.Compare(a.URI, b.URI), cmp.Compare(a.Range.Start.Line, b.Range.Start.Line))
		})
		list := j.listing()
		for _, at := range found {
			list.add(at, "")
		}
		text = list.or(nothing)
		return err
	})
	return text, err
}

// hover quotes the symbol's definition, and so is refused where that may not be read.
func (j *job) hover(ctx context.Context, s *session, spot client.Spot) (string, error) {
	found, err := s.Definition(ctx, spot)
	if _, refused := errors.AsType[*client.RefusedError](err); refused || errors.Is(err, client.ErrNotOffered) {
		if len(j.granted.Barred) > 0 {
			return "", fmt.Errorf("%s cannot tell where that is defined, and a read rule may cover it", s.Name)
		}
	} else if err != nil {
		return "", err
	}
	for _, at := range found {
		if path := at.URI.Path(); path != "" && j.sightOf(path) == withheld {
			return "", fmt.Errorf("that is defined in a file that may not be read%s, so it is not described", j.granted.ByPolicy(path))
		}
	}
	text, err := s.Hover(ctx, spot)
	if len(text) > maxHover {
		return client.Plain(text, maxHover) + "\n[The rest is left out.]", err
	}
	return client.Plain(text, maxHover), err
}

func (j *job) outline(ctx context.Context, path string) (string, error) {
	f, err := load(j.granted, path)
	if err != nil {
		return "", err
	}
	p, err := j.projectOf(f.path)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	var leftOut int
	var add func([]client.Symbol, int)
	add = func(symbols []client.Symbol, depth int) {
		for _, s := range symbols {
			at := cmp.Or(s.SelectionRange, &s.Location.Range)
			if s.ContainerName != "" {
				s.Name = s.ContainerName + "." + s.Name
			}
			if s.SelectionRange == nil && s.Location.URI.Path() != f.path {
				continue // it came in with an import
			} else if out.Len() > listRoom {
				leftOut++
			} else {
				fmt.Fprintf(&out, "%s%d: %s\n", strings.Repeat("  ", min(depth, maxDepth)), at.Start.Line+1, strings.TrimSpace(label(s)+" "+oneLine(s.Detail)))
			}
			add(s.Children, depth+1)
		}
	}
	err = j.asking(ctx, p, func(s *session) error {
		s.open(f)
		symbols, err := s.Symbols(ctx, f.path)
		add(symbols, 0)
		return err
	})
	if leftOut > 0 {
		fmt.Fprintf(&out, "[%d more left out.]", leftOut)
	}
	return cmp.Or(out.String(), p.launch.Name+" finds no symbols in "+f.shown+"."), err
}

// searchIn asks for symbols by name. Some servers load a project only when a file of it is open.
func (j *job) searchIn(ctx context.Context, s *session, name string) ([]client.Symbol, error) {
	if len(s.Opened()) == 0 {
		if f, err := load(j.granted, s.project.files[0]); err == nil {
			s.open(f)
		}
	}
	if err := s.Idle(ctx); err != nil {
		return nil, err
	}
	return s.Search(ctx, name)
}

// search lists the project's own symbols before those of its dependencies.
func (j *job) search(ctx context.Context, path, name string) (string, error) {
	if name == "" {
		return "", errSymbol
	}
	projects, _, more, err := j.projectsAt(ctx, cmp.Or(path, "."))
	if err != nil {
		return "", err
	}
	var own, others []client.Symbol
	var failures []error
	for _, p := range projects {
		err := j.asking(ctx, p, func(s *session) error {
			found, err := j.searchIn(ctx, s, name)
			for _, symbol := range found {
				if _, inside := scope.Within(p.top, symbol.Location.URI.Path()); inside {
					own = append(own, symbol)
				} else {
					others = append(others, symbol)
				}
			}
			return err
		})
		if errors.Is(err, client.ErrNotOffered) {
			err = fmt.Errorf("%s cannot search by name: use find_definition", p.launch.Name)
		}
		if err != nil {
			failures = append(failures, err)
		}
		if ctx.Err() != nil {
			break
		}
	}
	if len(failures) == len(projects) {
		return "", errors.Join(failures...)
	}
	list := j.listing()
	for _, symbol := range append(own, others[:min(len(others), maxDependencies)]...) {
		list.add(symbol.Location, label(symbol))
	}
	list.leftOut += max(0, len(others)-maxDependencies)
	text := list.or("No symbol is named like " + scope.Quote(name) + ".\n")
	for _, failure := range failures {
		text += fmt.Sprintf("[%v]\n", failure)
	}
	if more {
		text += fmt.Sprintf("[Only %d projects were searched. Give a path in another.]", maxProjects)
	}
	return text, nil
}
