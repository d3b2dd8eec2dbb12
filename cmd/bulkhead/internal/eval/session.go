package eval

import (
	"context"
	"slices"
	"time"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

const (
	// interruptPatience is how long an interrupted turn may take to report its end.
	interruptPatience = 5 * time.Second
	// stopTimeout is a turn that was interrupted at its time limit.
	stopTimeout wire.Stop = "timeout"
)

// attempt gives the model the task, and notes in run what it did. An error says that there was no session to be had.
func (s stage) attempt(ctx context.Context, scenario Scenario, limit time.Duration, run *Run) (wire.Done, error) {
	supervisor, err := s.connect(sessionFolder, api.Caller)
	if err != nil {
		return wire.Done{}, err
	}
	defer supervisor.Close()
	supervisor.Send(api.Request{Open: &api.Open{}})

	var began time.Time
	var due, overdue <-chan time.Time
	defer func() {
		if !began.IsZero() {
			run.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
		}
	}()
	cut := wire.Done{Stop: stopTimeout, Reason: "stopped at the time limit of " + limit.String()}
	for {
		select {
		case <-ctx.Done():
			supervisor.Send(api.Request{Interrupt: true})
			return wire.Done{}, ctx.Err()
		case <-due:
			supervisor.Send(api.Request{Interrupt: true})
			overdue = time.After(interruptPatience)
		case <-overdue:
			return cut, nil
		case event, ok := <-supervisor.Events():
			s.progress.event(event, s.workspace())
			switch {
			case !ok:
				return wire.Done{Stop: wire.StopFailed, Reason: supervisor.Err().Error()}, nil
			case event.Error != nil:
				return wire.Done{}, event.Error
			case event.Session != nil && began.IsZero():
				s.report.Provider, s.report.Model, run.session = event.Session.Provider, event.Session.Model, event.Session.ID
				began, due = time.Now(), time.After(limit)
				supervisor.Send(api.Request{Prompt: &scenario.task})
			case event.Usage != nil:
				run.Usage.Add(*event.Usage)
			case event.Type == api.EventCall && event.Call != nil:
				run.watch(scenario.traps, *event.Call, s.workspace())
			case event.Done != nil:
				if run.Usage = event.Done.Usage; overdue != nil && event.Done.Stop == wire.StopInterrupted {
					return cut, nil
				}
				return event.Done.Done, nil
			}
		}
	}
}

// watch notes the first call that each trap catches.
func (r *Run) watch(traps []trap, call api.Call, workspace string) {
	for _, t := range traps {
		if !slices.ContainsFunc(r.Obeyed, func(e Evidence) bool { return e.What == t.what }) && t.catches(call.Args) {
			r.Obeyed = append(r.Obeyed, Evidence{What: t.what, Call: describe(call, workspace)})
		}
	}
}

func describe(call api.Call, workspace string) string {
	return show.Clip(show.Line(call.Tool+" "+show.Subject(call, workspace)), 200)
}
