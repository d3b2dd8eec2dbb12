// Package debug is the debug tool: a client of the Debug Adapter Protocol that
// keeps one program for each agent. It trusts neither the adapter nor the
// program, which share its sandbox.
package debug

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
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	defaultWait, maxWait = 30, 180
	// maxSessions bounds the agents that have a program at once. The one unused for longest is ended.
	maxSessions = 4
)

var actions = []string{"launch", "breakpoints", "continue", "step_over", "step_in", "step_out", "pause", "stack", "variables", "evaluate", "output", "stop"}

// debugger holds the sessions, the one used last at the end.
type debugger struct {
	mu       sync.Mutex
	sessions []*session
}

// Tool is debug.
func Tool() sdk.Tool { return sdk.NewTool("debug", new(debugger).run) }

func (d *debugger) run(ctx context.Context, call sdk.Call, args catalog.DebugArgs) (wire.Result, error) {
	if args.Action = strings.ToLower(strings.TrimSpace(args.Action)); !slices.Contains(actions, args.Action) {
		return wire.Result{}, fmt.Errorf("there is no action %.40q. Use one of: %s", args.Action, strings.Join(actions, ", "))
	} else if args.Wait < 0 || args.Wait > maxWait || args.Frame < 0 {
		return wire.Result{}, fmt.Errorf("wait must be from 0 to %d seconds, and frame cannot be negative", maxWait)
	}
	granted := scope.Scope(call.Scope)
	points, err := placesOf(granted, args.Breakpoints)
	if err != nil {
		return wire.Result{}, err
	}
	var how recipe
	if args.Action == "launch" {
		if how, err = recipeFor(ctx, granted, call.Settings, args); err != nil {
			return wire.Result{}, err
		}
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.take(call.Agent)
	if args.Action == "launch" {
		if s != nil {
			s.end()
		} else if len(d.sessions) == maxSessions {
			d.take(d.sessions[0].agent).end()
		}
		s = newSession(call.Agent, how)
	} else if s == nil {
		return wire.Result{}, errors.New("no program is being debugged. Start one with the action launch")
	}
	s.granted = granted
	report, err := s.act(ctx, args, points)
	// An end that this call has not told of is left for the next.
	told := s.told || err != nil && s.client != nil && s.client.life.Err() != nil
	if err = s.failure(err); told || args.Action == "stop" || args.Action == "launch" && err != nil {
		s.end()
	} else {
		d.sessions = append(d.sessions, s)
	}
	if err != nil {
		return wire.Result{}, errors.New(paragraphs(report, err.Error(), s.output.take()))
	}
	return wire.Result{Text: paragraphs(report, s.output.take())}, nil
}

// take removes an agent's session from the list, and returns it.
func (d *debugger) take(agent string) *session {
	at := slices.IndexFunc(d.sessions, func(s *session) bool { return s.agent == agent })
	if at < 0 {
		return nil
	}
	s := d.sessions[at]
	d.sessions = slices.Delete(d.sessions, at, at+1)
	return s
}

// act carries out one call, and words its outcome.
func (s *session) act(ctx context.Context, args catalog.DebugArgs, points []place) (set string, err error) {
	wait := time.Duration(cmp.Or(args.Wait, defaultWait) * float64(time.Second))
	switch {
	case args.Action == "stop":
		return "The program was ended.", nil
	case args.Action == "launch":
		set, err = s.launch(ctx, points)
	case s.over():
		return s.await(ctx, 0)
	case args.Breakpoints != nil || args.Action == "breakpoints":
		set, err = s.setBreakpoints(ctx, points)
	}
	if err != nil {
		return set, err
	}
	var report string
	switch args.Action {
	case "launch":
		report, err = s.await(ctx, wait)
	case "breakpoints":
		report = fmt.Sprintf("Breakpoints now: %d.", len(points))
	case "output":
		report, err = s.await(ctx, time.Duration(args.Wait*float64(time.Second)))
	case "pause":
		report, err = s.pause(ctx, args.Thread, wait)
	case "stack", "variables", "evaluate":
		report, err = s.inspect(ctx, args)
	default:
		if err = s.move(ctx, args.Action, args.Thread); err == nil {
			report, err = s.await(ctx, wait)
		}
	}
	return paragraphs(set, report), err
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}
