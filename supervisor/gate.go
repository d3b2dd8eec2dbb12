package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"bulkhead/policy"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/supervisor/internal/rules"
	"bulkhead/workers/catalog"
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
	tool catalog.Tool
	row  policy.Row
	plan pool.Plan
	// shell is set for a call to bash.
	shell catalog.BashArgs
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
	if err := record(t.session, ledger.Supervisor, kindCall, id, c.callRecord); err != nil {
		return wire.Outcome{}, err
	}
	if refusal == nil && c.row.Effects&^policy.ReadFs != policy.Pure {
		if err := t.ledger.Sync(); err != nil {
			return wire.Outcome{}, err
		}
	}
	t.console.emit(api.Event{Type: api.EventCall, Call: &c.Call})

	began := time.Now()
	author, result := ledger.Supervisor, wire.Result{Text: c.Reason, IsError: true}
	if refusal == nil {
		author, result = t.run(ctx, c)
	}
	ended := resultRecord{wire.Outcome{Ref: c.Ref, Text: result.Text, IsError: result.IsError}, result.Seen, time.Since(began).Milliseconds()}
	t.saw(ended.Seen)
	err := record(t.session, author, kindResult, id, ended)
	t.console.emit(api.Event{Type: api.EventResult, Call: &api.Call{ID: id, Tool: c.Tool},
		Result: &api.Result{Text: ended.Text, IsError: ended.IsError, Millis: ended.Millis}})
	return ended.Outcome, err
}

var refusalBudget = catalog.Budget{Bytes: 8000, Keep: catalog.Head}

// decide returns nil if the call may run, and otherwise what the model is told.
func (t *turn) decide(ctx context.Context, c *call, request wire.Request) (err error) {
	decision := policy.DecideTool(t.settings.Profile, request.Tool)
	var described bool
	if c.tool, described = catalog.Lookup(request.Tool); decision.Verdict == policy.Deny || !described {
		return errors.New(decision.Reason)
	}
	c.row, _ = policy.Tool(request.Tool)
	c.plan, c.Reason = t.plan(c.row), decision.Reason
	if c.Args, err = t.schemas.canonical(c.tool, request.Args); err != nil {
		return fmt.Errorf("bad arguments for %s, which did not run: %w", c.Tool, err)
	}
	if c.row.Effects.Has(policy.Exec) {
		// An empty command would make a rule for every command.
		if err := json.Unmarshal(c.Args, &c.shell); err != nil || c.shell.Command == "" {
			return errors.New("bash needs a command")
		}
	}
	if ctx.Err() != nil {
		return errInterrupted
	}
	if c.row.Previewed {
		if err := t.preview(ctx, c); err != nil {
			return err
		}
	}
	if decision.Verdict == policy.Allow {
		return nil
	}
	return t.approve(ctx, c)
}

// preview has a read-only worker say what a write would do, and holds the call to that.
func (t *turn) preview(ctx context.Context, c *call) error {
	args, err := ledger.Marshal(wire.PreviewArgs{Tool: c.Tool, Args: c.Args})
	if err != nil {
		return err
	}
	result, err := t.inspect(ctx, wire.Call{Tool: wire.ToolPreview, Args: args, Scope: scopeOf(t.facts, c.plan.Grant)})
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

// approve settles a call for which the matrix says ask.
func (t *turn) approve(ctx context.Context, c *call) error {
	rule := rules.Rule{Tool: c.Tool, Command: c.shell.Command}
	if t.rules.Has(rule) {
		c.Reason = "you have allowed " + rule.String()
		return nil
	}
	if !t.attended {
		t.refused.Add(1)
		return fmt.Errorf("refused: %s, and nobody is there to approve it. The user can allow it with --profile write.", c.Reason)
	}
	c.Verdict = policy.Ask.String()
	answer, err := t.console.ask(ctx, c.Call, api.Approval{Rule: rule.String()})
	if err != nil {
		return errInterrupted
	}
	c.Answer = answer.Choice
	switch answer.Choice {
	case api.Always:
		if err := t.rules.Save(rule); err != nil {
			t.console.warn("the approval holds for this session only, as it could not be saved: " + err.Error())
		}
		fallthrough
	case api.Session:
		t.rules.Add(rule)
		fallthrough
	case api.Once:
		c.Reason = "you approved it"
		return nil
	}
	t.refused.Add(1)
	if answer.Note != "" {
		return fmt.Errorf("the user refused this call, and said: %s", answer.Note)
	}
	return errors.New("the user refused this call")
}

// run hands an allowed call to its worker, once, whatever happens.
func (t *turn) run(ctx context.Context, c *call) (ledger.Author, wire.Result) {
	limit := toolTime
	if c.shell.Command != "" {
		// The shell keeps the command's own time. This is for a shell that fails to.
		limit += time.Duration(min(max(c.shell.Timeout, catalog.BashDefaultTimeout), catalog.BashMaxTimeout)) * time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	worker, err := t.pool.Get(ctx, c.plan)
	if err != nil {
		return ledger.Supervisor, wire.Result{Text: err.Error() + ". The call did not run.", IsError: true}
	}
	sent := wire.Call{ID: c.ID, Tool: c.Tool, Args: c.Args, Scope: scopeOf(t.facts, c.plan.Grant)}
	if c.Change != nil {
		sent.Expect = &wire.Change{Path: c.Change.Path, Before: c.Change.Before, After: c.Change.After}
	}
	result, err := worker.Run(ctx, sent, func(text string) {
		t.console.emit(api.Event{Type: api.EventProgress, Call: &api.Call{ID: c.ID, Tool: c.Tool}, Text: text})
	})
	if err != nil {
		text := err.Error() + ". The next call gets a fresh worker."
		if !policy.Together(c.row.Effects) {
			text += " This call was not repeated. " + outcomeUnknown
		}
		return ledger.Supervisor, wire.Result{Text: text, IsError: true}
	}
	result.Text = c.tool.Budget.Cut(t.settings.Vault.Redact(result.Text))
	// The shell is in the hands of the commands that it runs, so it vouches for no file.
	if seen := result.Seen; seen != nil && (c.row.Effects.Has(policy.Exec) || len(seen.Path)+len(seen.Hash) > 8<<10) {
		result.Seen = nil
	}
	return ledger.Worker, result
}
