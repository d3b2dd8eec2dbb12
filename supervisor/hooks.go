package supervisor

import (
	"context"
	"fmt"
	"slices"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/sdk/wire"
)

const kindHook ledger.Kind = "hook" // hookRecord

type hookRecord struct {
	Name  string `json:"name"`
	Event string `json:"event"`
	wire.HookVerdict
}

// hooks runs those of one moment, until one objects. They can add text or an objection, and nothing else.
// c is the call that they concern, if any. Those that write run only while no other call does.
func (t *turn) hooks(ctx context.Context, event string, c *call, run wire.HookRun) (added string, objection error) {
	// A role must not shake off a call's guard, so that one is tried, and fails.
	mayWrite := (event == wire.BeforeTool || t.withheld(policy.Shell().Effects) == nil) && (c == nil || c.floor == &t.floor)
	if run.Session = string(t.id); c != nil {
		run.Tool, run.Args = c.Tool, c.Args
	}
	for _, hook := range t.settings.Hooks {
		if hook.Event != event || hook.Tools != nil && !slices.ContainsFunc(hook.Tools, func(name string) bool { return policy.Names(name, run.Tool) }) || hook.Write && !mayWrite || c != nil && c.Auto {
			continue
		}
		verdict, err := t.runHook(ctx, hook.Hook, run)
		if err != nil { // a guard that did not run has not agreed
			verdict = wire.HookVerdict{Block: event == wire.BeforeTurn || event == wire.BeforeTool, Text: "it failed: " + err.Error()}
			t.console.warn(fmt.Sprintf("the hook %s failed: %v", hook.Name, err))
		}
		verdict.Text = refusalBudget.Cut(t.settings.Vault.Redact(verdict.Text))
		if err := write(t.actor, ledger.Worker, kindHook, "", hookRecord{hook.Name, event, verdict}); err != nil {
			return added, err
		} else if verdict.Block {
			return added, fmt.Errorf("the hook %s objects: %s", hook.Name, verdict.Text)
		} else if verdict.Text != "" {
			added += fmt.Sprintf("\n[hook %s] %s", hook.Name, verdict.Text)
		}
	}
	return added, nil
}

func (t *turn) runHook(ctx context.Context, hook wire.Hook, run wire.HookRun) (_ wire.HookVerdict, err error) {
	v := &visit{Call: api.Call{Tool: "hook"}, row: policy.Hook()}
	if run.Hook = hook; hook.Write {
		v.row, err = policy.Shell(), t.withheld(policy.Shell().Effects)
	}
	defer t.leave(ctx, v)
	if err == nil {
		err = t.enter(ctx, v)
	}
	if err == nil && hook.Write {
		err = t.beforeChange(ctx, v)
	}
	if err != nil {
		return wire.HookVerdict{}, err
	}
	return serviceOn[wire.HookVerdict](ctx, t.site, v.worker, v.scope, wire.ToolHook, run)
}
