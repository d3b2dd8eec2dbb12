package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/sdk/wire"
)

const (
	// maxDepth lets a subagent have subagents, and those none.
	maxDepth = 2
	// maxSiblings is how many one agent runs at once. More wait.
	maxSiblings = 8
)

// narrow makes a role from a file, which a worker may have written, one that has nothing that its parent lacks.
func narrow(parent, role wire.Role) wire.Role {
	role.Withheld |= parent.Withheld
	if role.Name == "explore" {
		role.Withheld |= uint8(policy.WriteFs | policy.Exec)
	}
	if role.Tools == nil {
		role.Tools = parent.Tools
	} else if parent.Tools != nil {
		role.Tools = slices.DeleteFunc(role.Tools, func(name string) bool {
			return !slices.ContainsFunc(parent.Tools, func(held string) bool { return policy.Names(held, name) })
		})
	}
	return role
}

// delegate has a subagent see a task through, within the same turn, and returns its report.
func (t *turn) delegate(ctx context.Context, c *call) (report string, err error) {
	select {
	case t.places <- struct{}{}:
		defer func() { <-t.places }()
	case <-ctx.Done():
		return "", errInterrupted
	}
	if left := t.left(); left.MaxRequests <= 0 || left.MaxCost < 0 {
		return "", errors.New("no subagent was started: the turn's budget is spent")
	}
	t.home.floor.RLock()
	role, err := consult[wire.Role](ctx, t.home, wire.ToolRole, c.shell.Role)
	t.home.floor.RUnlock()
	if err != nil {
		return "", err
	}
	role.Name = cmp.Or(strings.ToLower(strings.TrimSpace(c.shell.Role)), role.Name) // no worker says which role this is
	role.Instructions = t.settings.Vault.Redact(role.Instructions)
	child := &turn{tally: t.tally, actor: &actor{
		session: t.session, site: t.site, name: c.ID, depth: t.depth + 1, role: narrow(t.role, role),
		places: make(chan struct{}, maxSiblings), seen: map[string]string{},
	}}
	prompt := c.shell.Prompt
	if c.shell.Worktree {
		where, failed := child.enterTree(ctx, treeRequest{})
		if failed != nil {
			return "", failed
		}
		prompt += "\n\n" + where
		defer func() {
			left, failed := child.leaveTree(ctx, true)
			report, err = report+"\n\n"+left, errors.Join(err, failed)
		}()
	}
	t.subagents.Add(1)
	defer t.home.pool.Stop(child.workerName())
	if err := child.startAgent(ctx); err != nil {
		return "", err
	}
	done, err := child.converse(ctx, ledger.Agent, &promptRecord{Text: t.settings.Vault.Redact(prompt)})
	if err == nil && done.Stop != wire.StopDone {
		err = errors.New(done.Reason)
	}
	if err != nil {
		return "", fmt.Errorf("the subagent stopped before it was done, and what it changed stays changed: %w\n%s", err, done.Text)
	}
	return strings.Join(append([]string{done.Text}, done.Unverified...), "\n[not verified] "), nil
}
