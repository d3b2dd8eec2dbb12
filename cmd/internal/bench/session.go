package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"bulkhead/cmd/internal/scripted"
)

// step is one tool call in a session.
type step struct {
	call scripted.Call
	// want must be in the result, so that a call that failed is never timed as a fast one.
	want string
	// before, if set, runs while the agent waits for the call.
	before func() error
}

// timings are the spans of one session. None includes any work of the model's.
type timings struct {
	// start ends when the first request has arrived.
	start time.Duration
	// calls run from the model's writing of a call to the arrival of its result.
	calls []time.Duration
}

func command(ctx context.Context, home, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.WaitDelay = dir, 5*time.Second
	cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", scripted.Responses.KeyVariable() + "=" + key}
	return cmd
}

// session runs one task, in which the model makes these calls one at a time.
func (a agent) session(ctx context.Context, workspace string, steps []step) (timings, error) {
	// Codex sends fields and kinds of tool that only its maker's servers know.
	model, err := scripted.Start(scripted.Config{Key: key, Script: follow(steps), Burst: true, Lenient: a.name != ours})
	if err != nil {
		return timings{}, err
	}
	defer model.Close()
	args, err := a.args(model.URL, workspace)
	if err != nil {
		return timings{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	cmd := command(ctx, a.home, workspace, a.program, args...)
	cmd.Env = append(cmd.Env, a.environ...)
	began := time.Now()
	out, err := cmd.CombinedOutput()
	if err != nil {
		return timings{}, fmt.Errorf("%s ended with %w\n%s", a.name, err, out[max(0, len(out)-4000):])
	}

	requests := slices.DeleteFunc(model.Requests(), func(r scripted.Request) bool { return aside(&r) })
	if len(requests) != len(steps)+1 {
		return timings{}, fmt.Errorf("%s made %d requests for %d calls", a.name, len(requests), len(steps))
	}
	t := timings{start: requests[0].Arrived.Sub(began)}
	for i := range steps {
		t.calls = append(t.calls, requests[i+1].Arrived.Sub(requests[i].Answered))
	}
	return t, nil
}

// aside reports a request that is no part of the task, such as one for a title.
func aside(r *scripted.Request) bool { return len(r.Tools) == 0 }

func follow(steps []step) scripted.Script {
	return func(r *scripted.Request) scripted.Reply {
		done := len(r.Calls)
		if last := r.Last(); done > 0 && !strings.Contains(last.Result, steps[done-1].want) {
			return scripted.Fail(http.StatusBadRequest, fmt.Sprintf("%s %s: want %q in %.600q", last.Name, last.Args, steps[done-1].want, last.Result))
		}
		if aside(r) || done == len(steps) {
			return scripted.Say("Done.")
		}
		if before := steps[done].before; before != nil {
			if err := before(); err != nil {
				return scripted.Fail(http.StatusBadRequest, err.Error())
			}
		}
		return scripted.Do(steps[done].call)
	}
}
