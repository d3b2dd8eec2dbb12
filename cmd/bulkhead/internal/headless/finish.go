package headless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// Format is a value of --output.
type Format string

// The formats.
const (
	Text       Format = "text"
	JSON       Format = "json"
	StreamJSON Format = "stream-json"
)

// Destination is the kind of file that standard output is.
type Destination uint8

// The destinations. Only a File gets an answer's control characters as they are.
const (
	Pipe Destination = iota
	Screen
	File
)

// The exit statuses.
const (
	ExitDone        = 0
	ExitFailed      = 1
	ExitUsage       = 2
	ExitRefused     = 3
	ExitLimit       = 4
	ExitInterrupted = 130
	ExitClosedPipe  = 141
)

// ExitStatus is the status for a command that ended with err.
func ExitStatus(err error) int {
	var fault *api.Error
	switch {
	case err == nil:
		return ExitDone
	case errors.Is(err, context.Canceled):
		return ExitInterrupted
	case errors.Is(err, syscall.EPIPE):
		return ExitClosedPipe
	case errors.As(err, &fault) && fault.Usage:
		return ExitUsage
	}
	return ExitFailed
}

// result is the object of --output json.
type result struct {
	Session    string             `json:"session"`
	Text       string             `json:"text"`
	Usage      wire.Usage         `json:"usage"`
	Stop       wire.Stop          `json:"stop"`
	Refused    int                `json:"refused"`
	ExitCode   int                `json:"exit_code"`
	Error      string             `json:"error,omitempty"`
	Warnings   []string           `json:"warnings,omitempty"`
	Sandbox    *sandbox.Isolation `json:"sandbox,omitempty"`
	Changes    *api.Changes       `json:"changes,omitempty"`
	Unverified []string           `json:"unverified,omitempty"`
}

// finish reports a turn that ended with done or, failing that, with err.
func (t *turn) finish(done *api.Done, err error) int {
	r := &t.result
	if done != nil {
		done.Refused -= t.revised
		r.Text, r.Usage, r.Stop, r.Refused = done.Text, done.Usage, done.Stop, done.Refused
		r.ExitCode, r.Error = t.judge(*done)
		r.Changes, r.Unverified = done.Changes, done.Unverified
	} else if r.ExitCode = ExitStatus(err); r.ExitCode == ExitInterrupted {
		r.Stop, r.Error = wire.StopInterrupted, t.withResume("interrupted")
	} else {
		r.Stop, r.Error = wire.StopFailed, err.Error()
	}
	if r.Session = t.session.ID; r.Session != "" {
		r.Sandbox = &t.session.Sandbox
	}

	t.progress.settle()
	switch {
	case t.Format == JSON:
		t.print(show.JSON(r, ""))
	case t.Format == StreamJSON && done == nil:
		t.print(show.JSON(api.Event{Type: api.EventError, Error: &api.Error{Message: r.Error, Usage: r.ExitCode == ExitUsage}}, ""))
	case t.Format == Text:
		t.answer(r.Text)
	}
	switch {
	case errors.Is(t.outErr, syscall.EPIPE):
		r.ExitCode, r.Error = ExitClosedPipe, ""
	case t.outErr != nil:
		r.ExitCode, r.Error = ExitFailed, "cannot write the output: "+t.outErr.Error()
	}

	style := t.Style()
	if r.Changes != nil {
		style.PodEnds = t.session.Sandbox.Backend == "kube"
		t.progress.lines(style.Changes(r.Changes))
	}
	t.progress.lines(style.Unverified(r.Unverified))
	if r.Error != "" {
		t.progress.lines(style.Error(r.Error))
	}
	if r.Session != "" {
		t.progress.lines(style.Reminder(t.session.Sandbox) + style.Closing(r.Session, r.Usage))
	}
	return r.ExitCode
}

func (t *turn) judge(done api.Done) (status int, message string) {
	switch {
	case done.Stop == wire.StopInterrupted:
		return ExitInterrupted, t.withResume("interrupted")
	case done.Stop == wire.StopLimit:
		return ExitLimit, t.withResume(cmp.Or(done.Reason, "stopped at a limit"))
	case done.Stop != wire.StopDone:
		return ExitFailed, cmp.Or(done.Reason, "the turn failed")
	case done.Refused == 0:
		return ExitDone, ""
	}
	message = fmt.Sprintf("%d calls were refused", done.Refused)
	if done.Refused == 1 {
		message = "1 call was refused"
	}
	if t.Asker == nil && t.session.Mode == string(policy.ModePlan) {
		message += " in plan mode, with no terminal to ask on\n" +
			fmt.Sprintf("To carry out a plan: bulkhead run --resume %s --mode agent \"carry out the plan\"", t.session.ID)
	} else if t.Asker == nil {
		message += " for want of an approval, with no terminal to ask on\n" +
			"Run this on a terminal, or allow it as its refusal says."
		if t.session.Profile != "write" && (t.NoWrite == nil || !t.NoWrite()) {
			message += " `--profile write` allows edits and commands unasked."
		}
	}
	return ExitRefused, message
}

func (t *turn) withResume(message string) string {
	if t.session.ID == "" {
		return message
	}
	return message + "\n" + t.resumeHint()
}

func (t *turn) answer(text string) {
	if text == "" || t.Destination == Screen && t.progress.showed(text) {
		return
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if t.Destination != File {
		text = show.Prose(text)
	}
	t.print(text, nil)
}

// print writes to standard output, unless making text failed with err.
func (t *turn) print(text string, err error) {
	if t.outErr == nil {
		if t.outErr = err; err == nil {
			_, t.outErr = io.WriteString(t.Stdout, text)
		}
	}
}
