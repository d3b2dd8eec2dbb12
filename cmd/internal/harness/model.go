package harness

import (
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

// Model serves a script until the test ends, which fails if a request was rejected.
// Give bulkhead a protocol's Flags for the server's URL.
func Model(t testing.TB, script scripted.Script) *scripted.Server {
	t.Helper()
	return Serve(t, scripted.Config{Script: script})
}

// Serve is Model with more to say about the server. It sets the key.
func Serve(t testing.TB, config scripted.Config) *scripted.Server {
	t.Helper()
	config.Key = Key
	s, err := scripted.Start(config)
	Must(t, err)
	t.Cleanup(func() {
		s.Close()
		for i, r := range s.Requests() {
			if r.Rejected != "" {
				t.Errorf("the model rejected request %d: %s", i+1, r.Rejected)
			}
		}
	})
	return s
}

// Bash is a call of the shell tool.
func Bash(command string) scripted.Call {
	return scripted.Use("bash", catalog.BashArgs{Command: command})
}

// OneByOne is a model that makes the calls in turn, and then says "done".
func OneByOne(t testing.TB, calls ...scripted.Call) *scripted.Server {
	t.Helper()
	var replies []scripted.Reply
	for _, call := range calls {
		replies = append(replies, scripted.Do(call))
	}
	return Model(t, scripted.Steps(append(replies, scripted.Say("done"))...))
}

// Step is a call, and what is wanted of its result.
type Step struct {
	call  scripted.Call
	fails bool
	parts []string
}

// Works is a call that must succeed, with a result that Fits the parts.
func Works(tool, args string, parts ...string) Step {
	return Step{scripted.Call{Name: tool, Args: args}, false, parts}
}

// Fails is a call that must give an error, which Fits the parts.
func Fails(tool, args string, parts ...string) Step {
	return Step{scripted.Call{Name: tool, Args: args}, true, parts}
}

// Play has a model take the steps in a new session. It returns the run and its system prompt.
func Play(t testing.TB, u *User, flags []string, steps ...Step) (Result, string) {
	t.Helper()
	var calls []scripted.Call
	for _, s := range steps {
		calls = append(calls, s.call)
	}
	model := OneByOne(t, calls...)
	r := u.Run(slices.Concat([]string{"run"}, scripted.Messages.Flags(model.URL), flags, []string{"go"})...)
	requests := model.Requests()
	if len(requests) != len(steps)+1 {
		t.Fatal(r)
	}
	for i, call := range requests[len(steps)].Calls {
		if call.IsError != steps[i].fails {
			t.Errorf("%s %s: error is %v: %s", call.Name, call.Args, call.IsError, call.Result)
		}
		Fits(t, call.Result, steps[i].parts...)
	}
	return r, requests[0].System
}

// Session is one run, and what the model was asked in it.
type Session struct {
	Result
	Requests []scripted.Request
}

// Last is the model's last request.
func (s Session) Last() *scripted.Request { return &s.Requests[len(s.Requests)-1] }

// Gave is the result of the nth call.
func (s Session) Gave(n int) string { return s.Last().Calls[n].Result }

// Sent is the body of the last request.
func (s Session) Sent() string { return string(s.Last().Body) }

// Task runs "the task" with a model that makes the calls in turn, and then says that it is done, however often it is asked.
func (u *User) Task(protocol scripted.Protocol, flags string, calls ...scripted.Call) Session {
	u.t.Helper()
	model := Model(u.t, func(r *scripted.Request) scripted.Reply {
		if len(r.Calls) < len(calls) {
			return scripted.Do(calls[len(r.Calls)])
		}
		return scripted.Say("all done")
	})
	cmd := u.Command(slices.Concat([]string{"run"}, protocol.Flags(model.URL), strings.Fields(flags), []string{"the task"})...)
	cmd.Env = append(cmd.Env, "BULKHEAD_FINISH_CHECK=false")
	s := Session{u.Launch(cmd).Wait(), model.Requests()}
	if len(calls) > 0 && len(s.Requests) <= len(calls) {
		u.t.Fatalf("the session ended early: %s", s.Result)
	}
	return s
}
