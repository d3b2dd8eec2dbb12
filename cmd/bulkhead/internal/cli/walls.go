package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"

	"bulkhead/cmd/bulkhead/internal/remote"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/client"
)

// verifyWalls has a launcher of the console's own check the backend that d names. It fails only if it is interrupted.
func (c *console) verifyWalls(d api.Diagnosis) (sandbox.Verification, error) {
	failed := sandbox.Verification{Checks: []sandbox.Check{}, Problem: "a line above says why"}
	// A local backend that was refused may yet start for the checks, and they show which wall it lacks.
	if d.ProgramsProblem+d.SettingsProblem+d.StateProblem != "" || d.Sandbox == nil && c.flags.Remote != "" {
		return failed, nil
	}
	choice, err := c.choiceToVerify(d.Sandbox)
	var facts sandbox.Facts
	if failed.Backend = choice.Mode; err == nil {
		facts, err = c.launchOnce(choice)
	}
	switch {
	case errors.Is(err, context.Canceled):
		return failed, err
	case err != nil:
		failed.Problem = err.Error()
	case facts.Verified == nil:
		failed.Problem = "the launcher made no checks"
	default:
		return *facts.Verified, nil
	}
	return failed, nil
}

// choiceToVerify asks for what a session got, if it got anything.
func (c *console) choiceToVerify(got *sandbox.Isolation) (choice launcher.Choice, err error) {
	values, unresolved := userfile.Resolve(c.flags.Flags)
	_, environ, unread := c.ownSSH()
	worker, missing := api.Program("bulkhead-worker")
	if err := cmp.Or(unresolved, unread, missing); err != nil {
		return choice, err
	}
	place := client.Locate(c.flags.Flags, os.Environ())
	choice = launcher.Choice{Mode: values.Sandbox, Remote: &values.Remote, Query: sandbox.Query{
		Workspace: place.Workspace, Program: worker, Environ: append(environ, c.logins.env...), CacheDir: place.Cache,
		SavedWrite: values.AllowWrite, Named: values.Named, Limits: values.Limits, Options: map[string]string{sandbox.VerifyOption: "full"},
	}}
	maps.Copy(choice.Query.Options, values.Options)
	if got != nil {
		// No program may be taken from where the session's workers write, and a project or a saved answer can add to that.
		shell, err := c.requestOnce(api.Request{Explain: new("bash")}, api.EventExplanation)
		if err != nil {
			return choice, err
		}
		choice.Mode, choice.Query.SavedWrite = got.Backend, nil
		for _, m := range shell.Explanation.Grant.Mounts {
			if m.Purpose == sandbox.ForUser && m.Access == sandbox.ReadWrite {
				choice.Query.SavedWrite = append(choice.Query.SavedWrite, m.Path)
			}
		}
	}
	return choice, nil
}

// launchOnce returns the facts of a launcher that then ends. Meanwhile it shows the link, and ssh's questions.
func (c *console) launchOnce(choice launcher.Choice) (sandbox.Facts, error) {
	ctx, cancel := context.WithCancel(c.interruptible())
	news, done := make(chan sandbox.RemoteNews), make(chan error, 1)
	l := launcher.NewRemote(choice.Query.Program, *choice.Remote, func(encoded json.RawMessage) {
		if item := new(sandbox.RemoteNews); json.Unmarshal(encoded, item) == nil {
			select {
			case news <- *item:
			case <-ctx.Done():
			}
		}
	})
	defer l.Close()
	defer cancel()
	var facts sandbox.Facts
	go func() {
		view, err := l.Choose(ctx, choice.Mode, choice.Query)
		if err == nil {
			facts, err = sandbox.FactsOf(view)
		}
		done <- cmp.Or(ctx.Err(), err)
	}()
	watch, screen := c.logins.watch, &remote.Stderr{File: c.stderr, Redraw: tty.Redraws(c.stderr) && !c.flags.debug}
	defer screen.Lines("")
	for {
		select {
		case act := <-watch.Due():
			act(screen)
		case item := <-news:
			watch.Hear(item, screen)
		case err := <-done:
			return facts, watch.Explain(err)
		}
	}
}
