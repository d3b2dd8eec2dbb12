// Package diagnostics runs a project's compiler or checker, and tells what an
// edit has added to its findings. It runs in the shell's worker and is no
// boundary: a checker has a command's authority, and what it prints is not trusted.
package diagnostics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/checkers"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// askedTime is how long a checker may take when the model asks for it.
const askedTime = checkers.MaxTimeout * time.Second

// source answers for a project.
type source interface {
	// name tells the model what has looked.
	name() string
	// byFile reports whether it looks only at the files that it is given.
	byFile() bool
	// check fails if it could not tell, which is not the same as finding nothing.
	check(ctx context.Context, files []string) ([]finding, error)
}

// finding is one problem. Its path is absolute, or empty if it has no place.
type finding struct {
	path         string
	line, column int
	warning      bool
	message      string
	// code is the text of its line, by which it is known again after lines have moved.
	code string
}

type service struct {
	// sourceFor fails if nothing can answer.
	sourceFor func(project) (source, error)

	mu        sync.Mutex
	baselines map[projectID]*baseline
	// told has the troubles that the model has heard of, and untold those that wait for the end of an edit.
	told   map[string]bool
	untold []string
}

// Tool is the diagnostics tool.
func Tool() sdk.Tool { return newService(programFor).tool() }

func newService(sourceFor func(project) (source, error)) *service {
	return &service{sourceFor: sourceFor, baselines: map[projectID]*baseline{}, told: map[string]bool{}}
}

func (s *service) tool() sdk.Tool {
	return sdk.NewTool("diagnostics", func(ctx context.Context, call sdk.Call, args catalog.DiagnosticsArgs) (wire.Result, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		setting, granted := checkers.InForce(call.Settings), scope.Scope(call.Scope)
		switch {
		case len(args.Paths) > maxPaths:
			return wire.Result{}, fmt.Errorf("there are over %d paths\nName their folder.", maxPaths)
		case args.Stage == "":
			return s.list(ctx, granted, setting, args.Paths)
		case args.Stage != catalog.StageBefore && args.Stage != catalog.StageAfter:
			return wire.Result{}, errors.New("there is no such stage\nLeave it out.")
		case !*setting.AfterEdits:
			return wire.Result{}, nil
		}
		return wire.Result{Text: s.around(ctx, granted, setting, args)}, nil
	})
}

// list answers the model's own call. It is an error unless all was checked and had none.
func (s *service) list(ctx context.Context, granted scope.Scope, setting checkers.Setting, paths []string) (wire.Result, error) {
	projects, troubles, err := askedFor(ctx, granted, setting, paths)
	if err != nil {
		return wire.Result{}, err
	} else if len(projects)+len(troubles) == 0 {
		return wire.Result{}, errors.New("nothing was checked: no project with a checker was found there\nRun the project's own checks with bash. The user can add a checker in the diagnostics setting.")
	}
	var all []finding
	var checked []string
	for _, p := range projects {
		from, err := s.sourceFor(p)
		var found []finding
		if err == nil {
			state := p.state(ctx, from)
			if found, err = run(ctx, granted, from, p.files, askedTime); err == nil {
				s.baselineOf(p).take(from, p.files, state, found)
			}
		}
		if err != nil {
			troubles = append(troubles, fmt.Sprintf("%s was not checked: %v", p.shown(), err))
			continue
		}
		all, checked = append(all, found...), append(checked, p.shown()+" with "+from.name())
	}
	var out strings.Builder
	if all = distinct(all); len(checked) > 0 {
		fmt.Fprintf(&out, "Checked %s: %s.\n%s", strings.Join(checked, "; "), tally(all), report(granted, all, listRoom))
	}
	out.WriteString(strings.Join(troubles, "\n"))
	return wire.Result{Text: strings.TrimSpace(out.String()), IsError: len(troubles) > 0 || hasErrors(all)}, ctx.Err()
}

// around answers a call that the agent has put before or after some edits.
func (s *service) around(ctx context.Context, granted scope.Scope, setting checkers.Setting, args catalog.DiagnosticsArgs) string {
	projects := edited(granted, setting, args.Paths)
	var fresh []finding
	heading := "New since the edit"
	for _, p := range projects {
		added, compared := s.refresh(ctx, granted, p, time.Duration(setting.Timeout)*time.Second, args.Stage == catalog.StageAfter)
		if fresh = append(fresh, added...); len(added) > 0 && !compared {
			heading = "In the edited files, and perhaps not all new"
		}
	}
	if args.Stage == catalog.StageBefore || len(projects) == 0 {
		return ""
	}
	text := strings.Join(s.untold, "\n")
	if s.untold = nil; len(fresh) > 0 {
		fresh = distinct(fresh)
		text = fmt.Sprintf("%s: %s.\n%s%s", heading, tally(fresh), report(granted, fresh, editRoom), text)
	}
	return strings.TrimSpace(text)
}

// refresh brings a baseline up to date, and returns what is new in it.
func (s *service) refresh(ctx context.Context, granted scope.Scope, p project, limit time.Duration, after bool) (added []finding, compared bool) {
	b := s.baselineOf(p)
	from, err := s.sourceFor(p)
	if err != nil {
		s.tell(fmt.Sprintf("Edits to %s files are not checked: %v.", p.language, err))
		return nil, false
	} else if b.slow {
		return nil, false
	}
	state := p.state(ctx, from)
	if b.current(from, p.files, state) {
		return nil, true
	}
	found, err := run(ctx, granted, from, p.files, limit)
	switch {
	case err == nil:
		return b.take(from, p.files, state, found)
	case ctx.Err() != nil:
	case errors.Is(err, errSlow):
		b.slow = true
		s.untold = append(s.untold, fmt.Sprintf("Edits in %s are no longer checked: %v. A call to diagnostics waits longer, and turns this on again.", p.shown(), err))
	case after: // the edit may be the one that mends it
		b.failed = state.sum
		s.tell(fmt.Sprintf("Edits in %s cannot be checked: %v", p.shown(), err))
	}
	return nil, false
}

// tell has the model hear of a trouble once.
func (s *service) tell(trouble string) {
	if first, _, _ := strings.Cut(trouble, "\n"); !s.told[first] {
		s.told[first], s.untold = true, append(s.untold, trouble)
	}
}

func (s *service) baselineOf(p project) *baseline {
	if b := s.baselines[p.projectID]; b == nil || !slices.Equal(b.command, p.Command) {
		s.baselines[p.projectID] = &baseline{command: p.Command, files: map[string]stamp{}}
	}
	return s.baselines[p.projectID]
}

var errSlow = errors.New("took over")

func run(ctx context.Context, granted scope.Scope, from source, files []string, limit time.Duration) ([]finding, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	found, err := from.check(ctx, files)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fmt.Errorf("%s %w %g s", from.name(), errSlow, limit.Seconds())
	} else if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return withCode(granted, distinct(found)), nil
}
