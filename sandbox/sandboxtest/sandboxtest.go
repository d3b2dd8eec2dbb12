// Package sandboxtest is the one suite that every backend must pass. It asks
// live workers what they can do, and trusts nothing that a backend says of itself
// except the gaps that it admits. It touches the machine only through workers,
// so that machine may be a remote one, and it needs no testing.T.
package sandboxtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bulkhead/sandbox"
)

// Target is a backend to check.
type Target struct {
	Backend sandbox.Backend
	// Outside starts unconfined workers on the same machine. They plant files,
	// listen, and show that what was refused can be done.
	Outside sandbox.Backend
	// Program, run with Args, calls confine.Enter and then subject.Serve.
	Program string
	Args    []string
	// Dir is an empty folder on that machine, with a short path and no link in
	// it. The caller removes it.
	Dir string
	// Environ is the user's environment there.
	Environ []string
	// Options and Limits are those of each query.
	Options map[string]string
	Limits  sandbox.Limits
	Level   Level
}

// Verdict is how one check came out.
type Verdict string

// The verdicts.
const (
	Held   Verdict = "held"
	Failed Verdict = "failed"
	// Excused means that the wall is missing, and the backend says so.
	Excused Verdict = "excused"
	// Unproven means that the control was refused too.
	Unproven Verdict = "unproven"
)

// Result is the outcome of one check.
type Result struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail,omitempty"`
}

// check is one thing that must hold. gap is a phrase of the sentence in
// Isolation.Gaps that excuses it; with none, only no sandbox at all does.
// One with nothing to run does not apply here.
type check struct {
	name, gap string
	run       func() error
}

var (
	errOpen     = errors.New("it was allowed")
	errUnproven = errors.New("the control was refused too")
)

// Verify runs every check. Its error is for a suite that could not be set up.
func Verify(ctx context.Context, t Target) ([]Result, error) {
	w := &world{Target: t, ctx: ctx}
	defer w.close()
	if err := w.setUp(); err != nil {
		return nil, fmt.Errorf("cannot check %s: %w", t.Backend.Name(), err)
	}
	var results []Result
	for _, c := range w.checks() {
		results = append(results, judge(c, w.facts.Isolation))
	}
	return results, ctx.Err()
}

func judge(c check, isolation sandbox.Isolation) Result {
	err := c.run()
	stated := c.gap != "" && slices.ContainsFunc(isolation.Gaps, func(gap string) bool { return strings.Contains(gap, c.gap) })
	switch {
	case err == nil:
		return Result{c.name, Held, ""}
	case errors.Is(err, errUnproven), strings.Contains(err.Error(), ": not found"): // an image may lack a program that a check runs
		return Result{c.name, Unproven, err.Error()}
	case errors.Is(err, errOpen) && isolation.Strength == sandbox.None, stated && isolation.Strength != sandbox.Full:
		return Result{c.name, Excused, err.Error()}
	}
	return Result{c.name, Failed, err.Error()}
}

// denied holds if who is refused an act that control is allowed.
func denied(who, control *worker, verb, object, with string) func() error {
	return func() error {
		outcome, err := who.try(verb, object, with)
		if err != nil {
			return err // a dead worker is not a refusal
		}
		if outcome.Err == "" {
			return errOpen
		}
		if _, err := control.do(verb, object, with); err != nil {
			return fmt.Errorf("%w: %w", errUnproven, err)
		}
		return nil
	}
}

// allowed holds if who can do an act.
func allowed(who *worker, verb, object, with string) func() error {
	return func() error {
		_, err := who.do(verb, object, with)
		return err
	}
}
