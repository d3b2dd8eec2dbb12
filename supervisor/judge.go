package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/rules"
	"bulkhead/workers/sdk/wire"
)

// rulesFor lists the rules that concern a tool: the settings', and the user's answers.
func (w *site) rulesFor(tool string) []policy.Rule {
	all := slices.Clone(w.settings.Rules)
	for _, answer := range w.rules.All() {
		all = append(all, answer.Allows())
	}
	return slices.DeleteFunc(all, func(r policy.Rule) bool { return r.Tool == "" || !r.Concerns(tool) })
}

// barred lists the patterns of what a reading tool must pass over, under any name.
func (w *site) barred(approved bool) []string { return w.barredBy("read", approved) }

func (w *site) barredBy(tool string, approved bool) (patterns []string) {
	for _, r := range w.settings.Rules {
		if r.Tool == tool && (r.Verdict == policy.Deny || r.Verdict == policy.Ask && !approved) {
			patterns = append(patterns, r.Pattern)
		}
	}
	return patterns
}

func hostFacts(tool string, to egress.Host) policy.Facts {
	return policy.Facts{Acts: []policy.Act{{Names: []string{to.String()}}}, Narrowest: policy.Rule{Tool: tool, Pattern: to.String()}}
}

// judge refines the matrix's answer by the rules, and asks the user if it comes to that.
func (t *turn) judge(ctx context.Context, c *call, matrix policy.Decision) (err error) {
	inForce, facts := t.rulesFor(c.Tool), policy.Facts{Acts: make([]policy.Act, 1)}
	if c.shell.Worktree { // what restricts worktrees restricts a task in one
		inForce = append(inForce, slices.DeleteFunc(t.rulesFor("enter_worktree"), func(r policy.Rule) bool { return r.Verdict == policy.Allow })...)
	}
	restricted := slices.ContainsFunc(inForce, func(r policy.Rule) bool { return r.Verdict != policy.Allow })
	if to, bad := hostOfURL(c.shell.URL); bad == nil {
		facts = hostFacts(c.Tool, to)
	} else if c.row.Extras.Has(policy.Named) { // only its server knows what its arguments mean
		facts.Narrowest = policy.Rule{Tool: c.Tool}
	} else if matrix.Verdict != policy.Allow || restricted || c.Tool == "job_input" || policy.MayDestroy(c.shell.Command) {
		asked := c.Call
		if c.Change != nil {
			asked.Args = nil // they may be large, and the change has the path
		}
		if facts, err = consult[policy.Facts](ctx, t.site, wire.ToolFacts, asked); err != nil {
			return fmt.Errorf("the call could not be judged, and did not run: %w", err)
		}
	}
	decision, firm := policy.Judge(matrix, inForce, c.shell.Command, facts.Acts)
	if c.Reason, c.approved = decision.Reason, decision != matrix; decision.Verdict == policy.Deny {
		return errors.New("refused: " + c.Reason)
	} else if decision.Verdict == policy.Allow {
		return nil
	} else if c.Auto {
		return errUnattended
	}
	offer := rules.Rule{Tool: c.Tool, Command: c.shell.Command}
	if narrow := facts.Narrowest; narrow.Concerns(c.Tool) && narrow.Tool != "" && len(narrow.Pattern) < 1<<10 {
		offer = rules.Rule{Tool: narrow.Tool, Pattern: narrow.Pattern}
	}
	hint := fmt.Sprintf("The user can allow it with allow = [%q] in the settings", offer.Allows())
	if firm {
		offer, hint = rules.Rule{}, "Whoever set that rule can change it"
	} else if decision == matrix && !t.settings.Managed.NoWrite {
		hint += ", or with --profile write"
	}
	if _, err = t.askAbout(ctx, c, offer); errors.Is(err, errUnattended) {
		return fmt.Errorf("refused: %s, and %w. %s.", c.Reason, err, hint)
	}
	c.Reason, c.approved = "you approved it", true
	return err
}
