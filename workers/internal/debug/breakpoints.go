package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/scope"
)

const maxBreakpoints = 100

// place is a breakpoint, resolved. One with no file is at the function that At names.
type place struct {
	catalog.Breakpoint
	file string
	line int
}

// fileAndLine reads file:line. A function's name may have colons too, but no number after the last.
func fileAndLine(at string) (file string, line int, ok bool) {
	colon := strings.LastIndexByte(at, ':')
	line, err := strconv.Atoi(strings.TrimSpace(at[colon+1:]))
	return strings.TrimSpace(at[:max(colon, 0)]), line, err == nil
}

func placesOf(granted scope.Scope, points []catalog.Breakpoint) (places []place, err error) {
	if len(points) > maxBreakpoints {
		return nil, fmt.Errorf("there can be at most %d breakpoints", maxBreakpoints)
	}
	for _, point := range points {
		point.At = strings.TrimSpace(point.At)
		file, line, inFile := fileAndLine(point.At)
		if point.At == "" || inFile && (file == "" || line < 1) {
			return nil, fmt.Errorf("a breakpoint must be at file:line, from line 1, or at a function's name, and not at %.80q", point.At)
		} else if !inFile {
			places = append(places, place{Breakpoint: point})
			continue
		}
		found, err := granted.ForRead(file)
		if err != nil {
			return nil, err
		}
		if found.Close(); found.Info == nil || !found.Info.Mode().IsRegular() {
			return nil, fmt.Errorf("cannot set a breakpoint: %s is not a file", found.Shown)
		}
		places = append(places, place{point, found.Path, line})
	}
	return places, nil
}

// setBreakpoints replaces all breakpoints, and names those that are not where they were asked for.
func (s *session) setBreakpoints(ctx context.Context, points []place) (string, error) {
	byFile := map[string][]place{}
	for _, point := range points {
		if point.If != "" && !s.can.SupportsConditionalBreakpoints {
			return "", fmt.Errorf("%s has no conditional breakpoints", s.recipe.name)
		} else if point.file == "" && !s.can.SupportsFunctionBreakpoints {
			return "", errors.New(s.recipe.name + " has no breakpoints at functions. Give file:line")
		}
		if byFile[point.file] = append(byFile[point.file], point); !slices.Contains(s.marked, point.file) {
			s.marked = append(s.marked, point.file)
		}
	}
	var notes []string
	for _, file := range s.marked {
		set, err := s.setIn(ctx, file, byFile[file])
		if err != nil {
			return "", err
		}
		for i, point := range byFile[file][:min(len(byFile[file]), len(set))] {
			if !set[i].Verified && set[i].Reason != "pending" {
				notes = append(notes, fmt.Sprintf("The breakpoint at %s is not set: %s", line(point.At), line(cmp.Or(set[i].Message, "no code is known there yet"))))
			} else if file != "" && set[i].Line != 0 && set[i].Line != point.line {
				notes = append(notes, fmt.Sprintf("The breakpoint at %s moved to line %d.", line(point.At), set[i].Line))
			}
		}
	}
	s.marked = slices.DeleteFunc(s.marked, func(file string) bool { return byFile[file] == nil })
	return paragraphs(notes...), nil
}

// setAt is how one breakpoint was set. The library does not have Reason yet.
type setAt struct {
	dap.Breakpoint
	Reason string `json:"reason"`
}

func (s *session) setIn(ctx context.Context, file string, points []place) (_ []setAt, err error) {
	type body struct {
		Breakpoints []setAt `json:"breakpoints"`
	}
	// Unlike the library's, it keeps an empty list, without which some adapters clear nothing.
	type inSource struct {
		Source      dap.Source             `json:"source"`
		Breakpoints []dap.SourceBreakpoint `json:"breakpoints"`
	}
	lines, functions := []dap.SourceBreakpoint{}, []dap.FunctionBreakpoint{}
	for _, point := range points {
		lines = append(lines, dap.SourceBreakpoint{Line: point.line, Condition: point.If})
		functions = append(functions, dap.FunctionBreakpoint{Name: point.At, Condition: point.If})
	}
	var set body
	if file == "" {
		set, err = ask[body](ctx, s.client, "setFunctionBreakpoints", dap.SetFunctionBreakpointsArguments{Breakpoints: functions})
	} else {
		set, err = ask[body](ctx, s.client, "setBreakpoints", inSource{dap.Source{Name: filepath.Base(file), Path: file}, lines})
	}
	return set.Breakpoints, err
}
