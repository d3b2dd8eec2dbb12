package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"bulkhead/policy"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/catalog/spec"
	"bulkhead/workers/sdk/wire"
)

const outcomeUnknown = "It may or may not have taken effect: check before you repeat it."

var (
	allowed = policy.Allow.String()
	denied  = policy.Deny.String()

	errInterrupted = errors.New("the user interrupted the turn before this call ran")
)

// call is one request on its way through the gate.
type call struct {
	callRecord
	tool spec.Tool
	row  policy.Row
	// synced returns once the decision is as safe on disk as it has to be.
	synced func() error
	// retried is set once a shell has declined the call.
	retried bool
	// shell is set for a call that carries a command or a URL.
	shell spec.Args
	// approved says that the user agreed to it, by an answer or a rule.
	approved bool
}

// gate is the one way from a model's request to a worker. It decides, records
// the decision, runs the call if it may run, and records the result. It fails
// only if the ledger does, and then nothing more may run.
func (t *turn) gate(ctx context.Context, id string, request wire.Request) (wire.Outcome, error) {
	c := &call{callRecord: callRecord{Call: api.Call{ID: id, Tool: fmt.Sprintf("%.64s", request.Tool)}, Ref: request.Ref}}
	refusal := t.decide(ctx, c, request)
	if c.Verdict = allowed; refusal != nil {
		c.Verdict, c.Reason = denied, refusalBudget.Cut(t.settings.Vault.Redact(refusal.Error()))
	}
	t.log.Debug("call decided", "call", id, "tool", c.Tool, "verdict", c.Verdict, "reason", c.Reason)
	if err := record(t.site, ledger.Supervisor, kindCall, id, c.callRecord); err != nil {
		return wire.Outcome{}, err
	}
	c.synced = func() error { return nil }
	if refusal == nil && c.row.Effects&^policy.ReadFs != policy.Pure {
		// The disk works while the call's worker is readied.
		c.synced = sync.OnceValue(t.ledger.Sync)
		go func() { _ = c.synced() }()
	}
	t.console.emit(api.Event{Type: api.EventCall, Call: &c.Call})

	began := time.Now()
	author, result := ledger.Supervisor, wire.Result{Text: c.Reason, IsError: true}
	if refusal == nil {
		author, result = t.run(ctx, c)
	}
	ended := resultRecord{wire.Outcome{Ref: c.Ref, Text: result.Text, IsError: result.IsError}, result.Seen, time.Since(began).Milliseconds()}
	t.saw(ended.Seen)
	err := record(t.site, author, kindResult, id, ended)
	t.console.emit(api.Event{Type: api.EventResult, Call: &api.Call{ID: id, Tool: c.Tool},
		Result: &api.Result{Text: ended.Text, IsError: ended.IsError, Millis: ended.Millis}})
	return ended.Outcome, errors.Join(err, c.synced())
}

var refusalBudget = spec.Budget{Bytes: 8000, Keep: spec.Head}

// decide returns nil if the call may run, and otherwise what the model is told.
func (t *turn) decide(ctx context.Context, c *call, request wire.Request) (err error) {
	decision := policy.DecideTool(t.settings.Profile, request.Tool)
	var described bool
	if c.tool, described = spec.Lookup(request.Tool); decision.Verdict == policy.Deny || !described {
		return errors.New(decision.Reason)
	}
	c.row, _ = policy.Tool(request.Tool)
	c.Reason = decision.Reason
	if c.Args, err = t.schemas.canonical(c.tool, request.Args); err != nil {
		return fmt.Errorf("bad arguments for %s, which did not run: %w", c.Tool, err)
	}
	switch c.Tool {
	case "bash", "terminal":
		// An empty command would make a rule for every command.
		if err := json.Unmarshal(c.Args, &c.shell); err != nil || c.shell.Command == "" {
			return errors.New(c.Tool + " needs a command")
		}
	case "web_fetch":
		_ = json.Unmarshal(c.Args, &c.shell) // its schema was checked
	case "job_input": // typing into a shell is a command too
		c.shell.Command = string(c.Args)
	case "git_commit": // its hooks may run the project's tests
		c.shell.Timeout = spec.BashMaxTimeout
	}
	if ctx.Err() != nil {
		return errInterrupted
	}
	if c.row.Worker == "" {
		return t.widen(ctx, c)
	}
	if c.row.Previewed {
		if err := t.preview(ctx, c); err != nil {
			return err
		}
	}
	return t.judge(ctx, c, decision)
}

// preview has a read-only worker say what a write would do, and holds the call to that.
func (t *turn) preview(ctx context.Context, c *call) error {
	args, err := ledger.Marshal(wire.PreviewArgs{Tool: c.Tool, Args: c.Args})
	if err != nil {
		return err
	}
	if err := t.watchBefore(ctx, &visit{Call: c.Call, row: policy.Inspector()}); err != nil {
		return err
	}
	result, err := t.inspect(ctx, wire.Call{Tool: wire.ToolPreview, Args: args, Scope: t.scope(c.row)})
	if err != nil {
		return err
	}
	// This comes first, as a failed match quotes a file that the model may not have been allowed to read.
	if result.Change != nil {
		if err := t.stale(*result.Change); err != nil {
			return err
		}
	}
	if result.IsError || result.Change == nil {
		return errors.New(result.Text)
	}
	c.Change = result.Change
	return nil
}

// run does all that belongs to an allowed call.
func (t *turn) run(ctx context.Context, c *call) (ledger.Author, wire.Result) {
	if c.row.Worker == "" {
		return ledger.Supervisor, wire.Result{Text: c.Reason}
	}
	// A turn's checkpoint needs to know the hidden files as they are now.
	v := &visit{Call: c.Call, row: c.row, approved: c.approved, rings: c.Tool == "bash" && !c.retried && t.checkpoints.whole}
	author, result := ledger.Supervisor, wire.Result{IsError: true}
	err := t.enter(ctx, v)
	if err == nil && c.row.Effects.Has(policy.WriteFs) {
		err = t.beforeChange(ctx, v)
	}
	if err = errors.Join(err, c.synced()); err != nil {
		result.Text = err.Error() + ". The call did not run."
	} else {
		author, result = t.send(ctx, c, v)
	}
	// A call may have made a file whose values are secret, so redaction comes after leave.
	notes := t.leave(ctx, v)
	if v.found.Skipped && !c.retried {
		c.retried = true
		author, result = t.run(ctx, c)
		result.Text += notes
		return author, result
	}
	result.Text = c.tool.Budget.Cut(t.settings.Vault.Redact(result.Text)) + notes
	return author, result
}

// send hands a call to its worker, once, whatever happens.
func (t *turn) send(ctx context.Context, c *call, v *visit) (ledger.Author, wire.Result) {
	limit := toolTime
	if c.row.Worker == policy.Shell().Worker {
		// The shell keeps the command's own time. This is for a shell that fails to.
		limit += time.Duration(min(max(c.shell.Timeout, spec.BashDefaultTimeout), spec.BashMaxTimeout)) * time.Second
	}
	ctx, cancel := t.within(ctx, limit)
	defer cancel()
	// Each try has its own id, since a worker answers an id that it knows from memory.
	sent := wire.Call{ID: t.nextID(), Tool: c.Tool, Args: c.Args, Scope: v.scope, Ring: v.rings}
	sent.Scope.Barred = t.barred(c.Answer != "")
	if c.Change != nil {
		sent.Expect = &wire.Change{Path: c.Change.Path, Before: c.Change.Before, After: c.Change.After}
	}
	result, err := v.worker.Run(ctx, sent, func(text string) {
		t.console.emit(api.Event{Type: api.EventProgress, Call: &api.Call{ID: c.ID, Tool: c.Tool}, Text: text})
	})
	if err != nil {
		text := err.Error() + ". The next call gets a fresh worker."
		if !policy.Together(c.row.Effects) {
			text += " This call was not repeated. " + outcomeUnknown
		}
		return ledger.Supervisor, wire.Result{Text: text, IsError: true}
	}
	v.told = c.Tool == "bash" && json.Unmarshal(result.Data, &v.found) == nil
	// The shell is in the hands of the commands that it runs, so it vouches for no file.
	if seen := result.Seen; seen != nil && (c.row.Worker == policy.Shell().Worker || len(seen.Path)+len(seen.Hash) > 8<<10) {
		result.Seen = nil
	}
	return ledger.Worker, result
}
