package debug

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/google/go-dap"

	"bulkhead/workers/internal/scope"
)

// launchTimes is how many answers' time a launch has, since it may build the program.
const launchTimes = 6

// state is what the adapter's events have said.
type state struct {
	initialized, terminated bool
	// stop is nil while the program runs, and exit until it has ended.
	stop *dap.StoppedEventBody
	exit *dap.ExitedEventBody
	pid  int
}

// session is one program under one adapter.
type session struct {
	agent  string
	recipe recipe
	// granted is the current call's.
	granted scope.Scope
	output  output
	// temp holds what the adapter builds.
	temp    string
	adapter *adapter
	client  *client
	can     dap.Capabilities
	// marked lists the files that have breakpoints, with "" for functions.
	marked []string
	// told is set once a result has said that the program has ended.
	told bool

	mu    sync.Mutex
	state state
	// changed has a value after each change of state.
	changed chan struct{}
}

func newSession(agent string, how recipe) *session {
	return &session{agent: agent, recipe: how, changed: make(chan struct{}, 1)}
}

func (s *session) now() state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// over reports whether the program has ended, or the adapter has failed.
func (s *session) over() bool {
	return s.client != nil && (s.now().terminated || s.client.life.Err() != nil)
}

func decoded[T any](body json.RawMessage) *T {
	value := new(T)
	_ = json.Unmarshal(body, value) // the event counts, with what could be read of it
	return value
}

func (s *session) heed(event string, body json.RawMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch event {
	case "output":
		// The rest is the adapter's own chatter, such as that it is building.
		said := decoded[dap.OutputEventBody](body)
		if said.Category == "stdout" && s.state.initialized || said.Category == "stderr" || said.Category == "important" {
			_, _ = io.WriteString(&s.output, said.Output)
		}
	case "initialized":
		s.state.initialized = true
	case "process":
		s.state.pid = decoded[dap.ProcessEventBody](body).SystemProcessId
	case "stopped":
		s.state.stop = decoded[dap.StoppedEventBody](body)
	case "exited":
		s.state.exit = decoded[dap.ExitedEventBody](body)
	case "terminated":
		s.state.terminated = true
	}
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// failure words an error, which may have ended the conversation.
func (s *session) failure(err error) error {
	if err == nil || s.client != nil && !errors.Is(err, context.Cause(s.client.life)) {
		return err
	} else if errors.Is(err, errHungUp) && closedWithin(s.adapter.ended, 500*time.Millisecond) {
		err = fmt.Errorf("it ended (%v)", s.adapter.cmd.ProcessState)
	}
	return fmt.Errorf("the %s debug adapter failed, and nothing is being debugged: %w", s.recipe.name, err)
}

// launch starts the adapter and the program, with its breakpoints set before it runs.
func (s *session) launch(ctx context.Context, points []place) (set string, err error) {
	if s.temp, err = os.MkdirTemp("", "debug"); err != nil {
		return "", err
	}
	timeout := s.recipe.timeout
	starting, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not connect within %v", timeout))
	defer cancel()
	if s.adapter, err = startAdapter(starting, s.recipe.command, s.granted.Workspace, &s.output); err != nil {
		return "", err
	}
	s.client = newClient(s.adapter.stream, timeout, s.heed)
	s.can, err = ask[dap.Capabilities](ctx, s.client, "initialize", dap.InitializeRequestArguments{
		ClientID: "bulkhead", AdapterID: s.recipe.name, PathFormat: "path", LinesStartAt1: true, ColumnsStartAt1: true, SupportsVariableType: true})
	if err != nil {
		return "", err
	}
	// Some adapters answer launch before they take breakpoints, and some only afterwards.
	launched, late := send(s.client, "launch", s.recipe.arguments(s.temp)), time.After(launchTimes*timeout)
	for configured := false; err == nil && (!configured || launched != nil); {
		if !configured && s.now().initialized {
			configured = true
			set, err = s.configure(ctx, points)
			continue
		}
		select {
		case answer := <-launched:
			launched, err = nil, answer.refusal()
		case <-s.changed:
		case <-late:
			s.client.fail(fmt.Errorf("it did not start the program within %v", launchTimes*timeout))
		case <-s.client.life.Done():
			err = context.Cause(s.client.life)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	select {
	case answer := <-launched: // its refusal says more than what followed from it
		err = cmp.Or(answer.refusal(), err)
	default:
	}
	return set, err
}

func (s *session) configure(ctx context.Context, points []place) (string, error) {
	set, err := s.setBreakpoints(ctx, points)
	exceptions := dap.SetExceptionBreakpointsArguments{Filters: []string{}}
	for _, filter := range s.can.ExceptionBreakpointFilters {
		if filter.Default {
			exceptions.Filters = append(exceptions.Filters, filter.Filter)
		}
	}
	if err == nil && len(exceptions.Filters) > 0 {
		_, err = ask[struct{}](ctx, s.client, "setExceptionBreakpoints", exceptions)
	}
	if err == nil && s.can.SupportsConfigurationDoneRequest {
		_, err = ask[struct{}](ctx, s.client, "configurationDone", dap.ConfigurationDoneArguments{})
	}
	return set, err
}

var errRunning = errors.New("the program is running. Use pause, or continue to wait for a breakpoint")

// move resumes or pauses the program, unless it is that way already.
func (s *session) move(ctx context.Context, action string, thread int) error {
	stop := s.now().stop
	switch {
	case (action == "pause" && stop != nil) || (action == "continue" && stop == nil):
		return nil
	case action == "pause":
		all, err := ask[dap.ThreadsResponseBody](ctx, s.client, "threads", struct{}{})
		if len(all.Threads) > 0 {
			thread = cmp.Or(thread, all.Threads[0].Id)
		}
		if err == nil {
			_, err = ask[struct{}](ctx, s.client, "pause", dap.PauseArguments{ThreadId: thread})
		}
		return err
	case stop == nil:
		return errRunning
	}
	// Before the request, since the next stop may overtake its answer.
	s.replaceStop(stop, nil)
	command := map[string]string{"continue": "continue", "step_over": "next", "step_in": "stepIn", "step_out": "stepOut"}[action]
	_, err := ask[struct{}](ctx, s.client, command, dap.ContinueArguments{ThreadId: cmp.Or(thread, stop.ThreadId)})
	if err != nil && ctx.Err() == nil {
		s.replaceStop(nil, stop)
	}
	if s.now().terminated {
		return nil
	}
	return err
}

// pause tries a few times to catch the program in the project's own code. In a signal's handler, for one, it has no stack to show.
func (s *session) pause(ctx context.Context, thread int, wait time.Duration) (report string, err error) {
	const tries = 5
	running := s.now().stop == nil
	for try := 1; err == nil; try++ {
		if err = s.move(ctx, "pause", thread); err == nil {
			report, err = s.await(ctx, wait)
		}
		stop := s.now().stop
		if err != nil || !running || try == tries || stop == nil || stop.Reason != "pause" {
			break
		} else if frames, _ := s.frames(ctx, stop.ThreadId, maxFrames); slices.ContainsFunc(frames, s.inWorkspace) {
			break
		}
		err = s.move(ctx, "continue", 0)
		time.Sleep(time.Duration(try) * 7 * time.Millisecond)
	}
	return report, err
}

// moveTo makes a thread the one that has stopped.
func (s *session) moveTo(thread int) {
	if stop := s.now().stop; stop != nil {
		moved := *stop
		moved.ThreadId = thread
		s.replaceStop(stop, &moved)
	}
}

func (s *session) replaceStop(old, fresh *dap.StoppedEventBody) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state.stop == old {
		s.state.stop = fresh
	}
}

// await waits for the program to stop or end, and says how it stands.
func (s *session) await(ctx context.Context, wait time.Duration) (string, error) {
	for late, patient := time.After(wait), true; ; {
		hungUp, now := s.client.life.Err() != nil, s.now()
		switch {
		case now.terminated || hungUp && now.exit != nil:
			s.output.settle()
			if s.told = true; s.now().exit != nil {
				return fmt.Sprintf("The program exited with status %d.", s.now().exit.ExitCode), nil
			}
			return "The program has ended.", nil
		case hungUp:
			return "", context.Cause(s.client.life)
		case now.stop != nil:
			exception := s.exception(ctx, *now.stop)
			if exception.ExceptionId != "SystemExit" { // which is how Python gives a status
				s.output.settle()
				return s.describe(ctx, *now.stop, exception)
			} else if err := s.move(ctx, "continue", 0); err != nil {
				return "", err
			}
			continue
		case !patient:
			return "The program is running. Use continue to wait longer, or pause to see where it is.", nil
		}
		select {
		case <-s.changed:
		case <-s.client.life.Done():
		case <-late:
			patient = false
		case <-ctx.Done():
			return "", fmt.Errorf("the program is left running: %w", context.Cause(ctx))
		}
	}
}

// end ends the program and the adapter, within about two seconds.
func (s *session) end() {
	if s.client != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, err := ask[struct{}](ctx, s.client, "disconnect", dap.DisconnectArguments{TerminateDebuggee: true})
		s.client.fail(errHungUp)
		// Adapters give the program a process group of its own.
		if now := s.now(); err != nil && now.exit == nil && now.pid > 0 {
			killGroup(now.pid)
		}
		s.adapter.stop(500 * time.Millisecond)
	}
	_ = os.RemoveAll(s.temp) // it is in the sandbox's temp folder
}
