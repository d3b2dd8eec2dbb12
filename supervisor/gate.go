package supervisor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/api"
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
	// shell is set for a call that carries a command or a URL, or has no worker.
	shell spec.Args
	// approved says that the user agreed to it, by an answer or a rule.
	approved bool
	floor    sync.Locker
	// reply is the user's answer, and added what hooks have for the model.
	reply, added string
}

// gate is the one way from a model's request to a worker. It decides, records
// the decision, runs the call if it may run, and records the result. It fails
// only if the ledger does, and then nothing more may run.
func (t *turn) gate(ctx context.Context, id string, request wire.Request) (wire.Outcome, error) {
	c := &call{callRecord: callRecord{Call: api.Call{ID: id, Tool: fmt.Sprintf("%.64s", request.Tool), Agent: t.name}, Ref: request.Ref}}
	c.floor = t.floorFor(request.Tool)
	c.floor.Lock()
	defer c.floor.Unlock()
	refusal := t.decide(ctx, c, request)
	if refusal != nil && request.Auto { // nobody asked for it, and nothing happened
		return wire.Outcome{Ref: c.Ref, IsError: true}, nil
	}
	if c.Verdict = allowed; refusal != nil {
		c.Verdict, c.Reason = denied, refusalBudget.Cut(t.settings.Vault.Redact(refusal.Error()))
	}
	t.log.Debug("call decided", "call", id, "tool", c.Tool, "verdict", c.Verdict, "reason", c.Reason)
	if err := write(t.actor, ledger.Supervisor, kindCall, id, c.callRecord); err != nil {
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
		added, objection := t.hooks(ctx, wire.AfterTool, c, wire.HookRun{Text: result.Text, IsError: result.IsError})
		if result.Text += c.added + added; objection != nil {
			result.Text, result.IsError = result.Text+"\nThe call ran, but "+objection.Error(), true
		}
	}
	ended := resultRecord{wire.Outcome{Ref: c.Ref, Text: result.Text, IsError: result.IsError, Images: result.Images}, result.Seen, time.Since(began).Milliseconds()}
	t.saw(ended.Seen)
	err := write(t.actor, author, kindResult, id, ended)
	if err != nil { // nobody is shown what the ledger lacks
		ended.Outcome = wire.Outcome{Ref: c.Ref, Text: err.Error() + ". " + outcomeUnknown, IsError: true}
	}
	t.console.emit(api.Event{Type: api.EventResult, Call: c.brief(),
		Result: &api.Result{Text: ended.Text, IsError: ended.IsError, Millis: ended.Millis, Images: len(ended.Images)}})
	return ended.Outcome, errors.Join(err, c.synced())
}

func (c *call) brief() *api.Call {
	return &api.Call{ID: c.ID, Tool: c.Tool, Agent: c.Agent, Auto: c.Auto}
}

var refusalBudget = spec.Budget{Bytes: 8000, Keep: spec.Head}

// decide returns nil if the call may run, and otherwise what the model is told.
func (t *turn) decide(ctx context.Context, c *call, request wire.Request) (err error) {
	if c.tool, err = t.lookUp(ctx, request.Tool); err != nil {
		return err
	}
	var known bool
	c.row, known = t.rowOf(request.Tool)
	decision := c.row.Decide(t.latest.Profile, request.Tool)
	if c.Reason, c.Auto = decision.Reason, request.Auto; !known || !t.offered(c.tool) || c.Auto && !c.tool.Auto || c.tool.Unlisted && !c.Auto {
		return cmp.Or(t.withheld(c.row.Effects), fmt.Errorf("refused: %s is not among your tools%s", c.Tool, t.settings.Managed.Tools))
	}
	if c.Args, err = t.schemas.canonical(c.tool, request.Args); err != nil {
		return fmt.Errorf("bad arguments for %s, which did not run: %w", c.Tool, err)
	}
	switch c.Tool {
	case "bash", "terminal":
		// An empty command would make a rule for every command.
		if err := json.Unmarshal(c.Args, &c.shell); err != nil || c.shell.Command == "" {
			return errors.New(c.Tool + " needs a command")
		}
	case "web_fetch", "browser", "request_access", "exit_plan_mode", "task", "enter_worktree", "exit_worktree":
		_ = json.Unmarshal(c.Args, &c.shell) // its schema was checked
	case "job_input": // typing into a shell is a command too
		c.shell.Command = string(c.Args)
	case "git_commit", "diagnostics": // they may build the project, or run its tests
		c.shell.Timeout = spec.BashMaxTimeout
	}
	if c.shell.Worktree && t.role.Tools != nil && !slices.Contains(t.role.Tools, "enter_worktree") {
		return errors.New("refused: a worktree needs enter_worktree, which is not among your tools" + t.settings.Managed.Tools)
	} else if c.shell.Worktree {
		c.row, _ = policy.Tool("enter_worktree")
		decision = policy.Decide(t.latest.Profile, c.row.Effects)
	}
	if err := t.withheld(c.row.Effects); err != nil {
		return err
	} else if ctx.Err() != nil {
		return errInterrupted
	}
	if c.row.Previewed {
		if err := t.preview(ctx, c); err != nil {
			return err
		}
	}
	if c.added, err = t.hooks(ctx, wire.BeforeTool, c, wire.HookRun{}); err != nil {
		return fmt.Errorf("refused: %w", err)
	} else if c.row.Asks {
		return t.question(ctx, c)
	} else if err := t.judge(ctx, c, decision); err != nil {
		return err
	}
	return t.withheld(c.row.Effects) // the mode may have changed while the user was asked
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
	result, err := t.inspect(ctx, wire.Call{Tool: wire.ToolPreview, Args: args, Scope: t.plan(c.row).Scope})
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
		text, err := t.runOwn(ctx, c)
		if err != nil {
			text = err.Error() + text
		}
		return ledger.Supervisor, wire.Result{Text: c.tool.Budget.Cut(t.settings.Vault.Redact(text)), IsError: err != nil}
	}
	// A turn's checkpoint needs to know the hidden files as they are now.
	v := &visit{Call: c.Call, row: c.row, approved: c.approved, rings: c.Tool == "bash" && !c.retried && t.checkpoints.whole}
	if c.row.Extras.Has(policy.Stored) {
		v.row.Effects &= policy.ReadFs // it changes nothing in the workspace
	} else if e, ok := t.extension(c.Tool); ok {
		v.row = e.Row
	}
	author, result := ledger.Supervisor, wire.Result{IsError: true}
	err := t.enter(ctx, v)
	if err == nil && v.row.Effects.Has(policy.WriteFs) {
		err = t.beforeChange(ctx, v)
	}
	// A change of mode from here on finds the worker running, and ends it.
	if err = errors.Join(err, c.synced(), t.withheld(c.row.Effects)); err != nil {
		result.Text = strings.TrimSuffix(err.Error(), ".") + ". The call did not run."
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

// runOwn carries out a call that has no worker.
func (t *turn) runOwn(ctx context.Context, c *call) (string, error) {
	if err := c.synced(); err != nil {
		return "", err
	}
	switch c.Tool {
	case "task":
		return t.delegate(ctx, c)
	case "enter_worktree":
		return t.enterTree(ctx, treeRequest{Name: c.shell.Name})
	case "exit_worktree":
		return t.leaveTree(ctx, c.shell.Remove)
	case "enter_plan_mode":
		return "The session is in plan mode.", t.setMode(ledger.Agent, policy.ModePlan)
	}
	return cmp.Or(c.reply, c.Reason), nil
}

// send hands a call to its worker, once, whatever happens.
func (t *turn) send(ctx context.Context, c *call, v *visit) (ledger.Author, wire.Result) {
	limit, foreign := toolTime, c.row.Extras&(policy.Apart|policy.Named) != 0
	if c.row.Worker == policy.Shell().Worker {
		// The shell keeps the command's own time. This is for a shell that fails to.
		limit += time.Duration(min(max(c.shell.Timeout, spec.BashDefaultTimeout), spec.BashMaxTimeout)) * time.Second
	} else if foreign {
		limit = checkpointTime // it keeps shorter times of its own
	}
	ctx, cancel := t.within(ctx, limit)
	defer cancel()
	// Each try has its own id, since a worker answers an id that it knows from memory.
	sent := wire.Call{ID: t.nextID(), Tool: c.Tool, Args: c.Args, Scope: v.scope, Ring: v.rings, Agent: t.name, Settings: t.latest.Given(c.tool.Settings...)}
	if c.row == policy.Board() {
		t.boarding.Lock()
		defer t.boarding.Unlock()
		sent.Board = *t.board.Load()
	}
	sent.Scope.Barred = t.barred(c.Answer != "")
	if c.Change != nil {
		sent.Expect = &wire.Change{Path: c.Change.Path, Before: c.Change.Before, After: c.Change.After}
	}
	if c.row.Extras.Has(policy.Stored) {
		return ledger.Worker, t.runStored(ctx, v.worker, sent)
	} else if c.Tool == "lsp_rename" { // the servers say what to change, and a worker that runs none changes it
		var err error
		if sent.Args, err = service[json.RawMessage](ctx, t.site, policy.LanguageServers(), "rename", wire.Call{Args: c.Args, Settings: sent.Settings, Scope: wire.Scope{Barred: sent.Scope.Barred}}); err != nil {
			return ledger.Worker, wire.Result{Text: err.Error(), IsError: true}
		}
		sent.Scope.Barred = append(sent.Scope.Barred, t.barredBy("edit", false)...) // an approval showed no files
	}
	result, err := v.worker.Run(ctx, sent, func(text string) {
		t.console.emit(api.Event{Type: api.EventProgress, Call: c.brief(), Text: text})
	})
	if err == nil && c.row == policy.Board() && result.Data != nil && !bytes.Equal(result.Data, sent.Board) {
		err = t.post(c, result.Data)
	}
	if err != nil {
		text := err.Error() + ". The next call gets a fresh worker."
		if !policy.Together(c.row.Effects) {
			text += " This call was not repeated. " + outcomeUnknown
		}
		return ledger.Supervisor, wire.Result{Text: text, IsError: true}
	}
	v.told = c.Tool == "bash" && json.Unmarshal(result.Data, &v.found) == nil
	// The shell is in the hands of the commands that it runs, so it vouches for no file.
	if seen := result.Seen; seen != nil && (foreign || c.row.Worker == policy.Shell().Worker || len(seen.Path)+len(seen.Hash) > 8<<10) {
		result.Seen = nil
	}
	if !foreign || len(result.Images) > 8 || len(strings.Join(result.Images, "")) > 8<<20 {
		result.Images = nil
	}
	return ledger.Worker, result
}
