package headless

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bulkhead/cmd/bulkhead/internal/golden"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// fake is a supervisor that plays its turn when prompted, and dies at an empty event.
type fake struct {
	events   chan api.Event
	strength sandbox.Strength
	turn     []api.Event
	// then answers any later request.
	then func(api.Request) []api.Event
}

func (f *fake) Events() <-chan api.Event { return f.events }
func (f *fake) Err() error               { return errors.New("the supervisor ended unexpectedly") }

func (f *fake) Send(r api.Request) {
	var events []api.Event
	switch {
	case r.Open != nil:
		info := api.SessionInfo{ID: "s1", Workspace: "/w", Profile: "ask", Provider: "p", Model: "m", Sandbox: sandbox.Isolation{Backend: "bwrap", Strength: sandbox.Full}}
		if f.strength != "" {
			info.Sandbox = sandbox.Isolation{Backend: "landlock", Strength: f.strength, Gaps: []string{".git can be changed."}, Fix: "Install bubblewrap."}
		}
		events = []api.Event{{Type: api.EventSession, Session: &info}}
	case r.Prompt != nil:
		events = f.turn
	case f.then != nil:
		events = f.then(r)
	}
	for _, event := range events {
		if event.Type == "" {
			close(f.events)
			return
		}
		f.events <- event
	}
}

func (f *fake) run(ctx context.Context, o Options) (status int, stdout, stderr string) {
	f.events = make(chan api.Event, 100)
	var out, errOut strings.Builder
	if o.Stdout == nil {
		o.Stdout = &out
	}
	o.Stderr, o.Style = &errOut, func() show.Style { return show.Style{} }
	status = Run(ctx, f, api.Open{}, "prompt", o)
	return status, out.String(), errOut.String()
}

func text(piece string) api.Event { return api.Event{Type: api.EventText, Text: piece} }

func usage() api.Event {
	return api.Event{Type: api.EventUsage, Usage: &wire.Usage{Requests: 1, InputTokens: 100}}
}

func call(id, tool, args, verdict string) api.Event {
	return api.Event{Type: api.EventCall, Call: &api.Call{ID: id, Tool: tool, Args: []byte(args), Verdict: verdict, Reason: "the reason"}}
}

func ended(id, text string, failed bool) api.Event {
	return api.Event{Type: api.EventResult, Call: &api.Call{ID: id}, Result: &api.Result{Text: text, IsError: failed}}
}

func approval(id string) api.Event {
	return api.Event{Type: api.EventApproval, Call: &api.Call{ID: id}, Approval: &api.Approval{}}
}

func done(stop wire.Stop, text, reason string, refused int) api.Event {
	return api.Event{Type: api.EventDone, Done: &api.Done{Done: wire.Done{Stop: stop, Text: text, Reason: reason}, Refused: refused,
		Usage: wire.Usage{Requests: 2, InputTokens: 2000, CacheReadTokens: 10_000, OutputTokens: 50, Cost: 0.0123}}}
}

func TestTranscripts(t *testing.T) {
	const answer = "Fixed.\r\nAll \x1b[2J pass."
	turn := []api.Event{
		text("Let me "), text("look.\n\n"), usage(),
		call("1", "read", `{"path":"/w/a.go"}`, "allow"), call("2", "grep", `{"pattern":"x","path":"src"}`, "allow"),
		ended("1", "no such file\nmore", true), ended("2", "found", false),
		call("3", "bash", `{"command":"go test\nls"}`, "allow"), {Type: api.EventProgress, Call: &api.Call{ID: "3"}, Text: "a\nrunning tests\n"},
		ended("3", "FAIL\n[exit status 1]\n[hint: x]", true),
		call("4", "nope", `{}`, "deny"), ended("4", "the reason", true),
		{Type: api.EventWarning, Text: "careful\nA hint."},
		text("Half an"), {Type: api.EventRetry, Retry: &wire.Retry{Reason: "overloaded", Attempt: 1, DelayMS: 520}},
		text(answer[:7]), text(answer[7:]), usage(), done(wire.StopDone, answer, "", 0),
	}
	for name, o := range map[string]Options{
		"piped":            {Format: Text},
		"terminal":         {Format: Text, Terminal: true, Redraw: true, Destination: Screen},
		"terminal-to-file": {Format: Text, Terminal: true, Destination: File},
		"json":             {Format: JSON},
		"stream-json":      {Format: StreamJSON},
	} {
		status, stdout, stderr := (&fake{turn: turn, strength: sandbox.Reduced}).run(t.Context(), o)
		all := fmt.Sprintf("status %d\n--- stdout\n%s--- stderr\n%s", status, stdout, stderr)
		golden.Check(t, name, strings.NewReplacer(eraseLine, "⌫", "\x1b", "␛", "\r", "␍").Replace(all))
	}
}

func TestEveryEndingHasItsStatusAndOneJSONObject(t *testing.T) {
	for _, c := range []struct {
		last   api.Event
		status int
		want   string
	}{
		{done(wire.StopDone, "ok", "", 0), 0, "session s1"},
		{done(wire.StopFailed, "", "key rejected\nCheck it.", 0), 1, "bulkhead: key rejected\n  Check it.\n"},
		{api.Event{}, 1, "bulkhead run --resume s1"},
		{api.Event{Type: api.EventError, Error: &api.Error{Message: "typo", Usage: true}}, 2, "bulkhead: typo"},
		{done(wire.StopDone, "ok", "", 2), 3, "--profile write"},
		{done(wire.StopLimit, "", "too many requests", 1), 4, "too many requests"},
		{done(wire.StopInterrupted, "", "", 0), 130, "--resume s1"},
	} {
		status, stdout, stderr := (&fake{turn: []api.Event{usage(), c.last}}).run(t.Context(), Options{Format: JSON})
		var r result
		if err := json.Unmarshal([]byte(stdout), &r); err != nil || r.Session != "s1" || r.Usage.Requests == 0 || r.ExitCode != c.status {
			t.Errorf("%v: %s", err, stdout)
		}
		if status != c.status || !strings.Contains(stderr, c.want) {
			t.Errorf("want %d and %q, got %d:\n%s", c.status, c.want, status, stderr)
		}
	}
}

type askerFunc func(context.Context, string) (api.Choice, error)

func (f askerFunc) Approve(ctx context.Context, call api.Call, _ api.Approval, _ api.SessionInfo) (api.Answer, error) {
	choice, err := f(ctx, call.ID)
	return api.Answer{Choice: choice}, err
}

func TestApprovalsComeOneAtATimeAndADecidedOneIsWithdrawn(t *testing.T) {
	var answers []api.Answer
	f := &fake{turn: []api.Event{approval("a"), approval("b"), approval("c")}, then: func(r api.Request) []api.Event {
		if answers = append(answers, *r.Answer); r.Answer.Call == "a" {
			return []api.Event{call("a", "read", "{}", "allow"), call("b", "read", "{}", "allow")}
		}
		return []api.Event{done(wire.StopDone, "", "", 1)}
	}}
	status, _, stderr := f.run(t.Context(), Options{Format: Text, Asker: askerFunc(func(ctx context.Context, id string) (api.Choice, error) {
		switch id {
		case "b":
			<-ctx.Done()
			return api.Always, nil
		case "c":
			return api.Once, errors.New("the terminal is gone")
		}
		return api.Session, nil
	})})
	if !slices.Equal(answers, []api.Answer{{Call: "a", Choice: api.Session}, {Call: "c", Choice: api.No}}) {
		t.Errorf("answers %+v", answers)
	}
	if status != ExitRefused || strings.Count(stderr, "• read") != 2 || strings.Contains(stderr, "--profile") {
		t.Errorf("status %d:\n%s", status, stderr)
	}
}

func TestAnInterruptIsNotAnAnswer(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	f := &fake{turn: []api.Event{approval("a")}, then: func(r api.Request) []api.Event {
		if !r.Interrupt {
			t.Errorf("sent %+v", r)
		}
		return []api.Event{done(wire.StopInterrupted, "", "", 0)}
	}}
	status, _, _ := f.run(ctx, Options{Format: Text, Asker: askerFunc(func(ctx context.Context, _ string) (api.Choice, error) {
		interrupt()
		return "", ctx.Err()
	})})
	if status != ExitInterrupted {
		t.Errorf("status %d", status)
	}
}

type failing struct{ error }

func (f failing) Write([]byte) (int, error) { return 0, f.error }

func TestOutputThatCannotBeWritten(t *testing.T) {
	f := &fake{turn: []api.Event{done(wire.StopDone, "answer", "", 0)}}
	if status, _, stderr := f.run(t.Context(), Options{Format: StreamJSON, Stdout: failing{syscall.EPIPE}}); status != ExitClosedPipe || strings.Contains(stderr, "bulkhead:") {
		t.Errorf("closed pipe: status %d: %s", status, stderr)
	}
	if status, _, stderr := f.run(t.Context(), Options{Format: Text, Stdout: failing{syscall.ENOSPC}}); status != ExitFailed || !strings.Contains(stderr, "cannot write") {
		t.Errorf("full disk: status %d: %s", status, stderr)
	}
}
