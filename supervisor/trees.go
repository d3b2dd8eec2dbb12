package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"bulkhead/policy"
	"bulkhead/sandbox/launcher"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/sdk/wire"
)

// treeRequest is for the worktree worker, which describes its fields.
type treeRequest struct {
	Name, From, Trees string
	Old, Remove       bool
	Machine           json.RawMessage
}

// treeAnswer names a worktree. The survey, and no worker, says where that is.
type treeAnswer struct{ Name, Text string }

// all yields every open site.
func (c *common) all(yield func(*site) bool) {
	c.sites.Range(func(w, _ any) bool { return yield(w.(*site)) })
}

func (a *actor) askTrees(ctx context.Context, tool string, r treeRequest) (treeAnswer, error) {
	r.From, r.Trees, r.Machine = a.tree, a.home.facts().Trees, a.home.plan(policy.Worktrees()).Briefing
	if a.home.remote != nil {
		return treeAnswer{}, errors.New("worktrees are not available with --remote or in a pod")
	} else if err := os.MkdirAll(r.Trees, 0o700); err != nil {
		return treeAnswer{}, errors.New("there is no place for worktrees\nSet XDG_STATE_HOME to a folder that you can write and tools cannot.")
	}
	return service[treeAnswer](context.WithoutCancel(ctx), a.home, policy.Worktrees(), tool, r)
}

// enterTree moves the actor to a site of its own, under the workspace's settings.
func (a *actor) enterTree(ctx context.Context, r treeRequest) (string, error) {
	if a.depth == 0 && a.outer != nil {
		return "", errors.New("the session is in a worktree already. Leave it first, with exit_worktree")
	}
	made, err := a.askTrees(ctx, "tree_enter", r)
	if err != nil || made.Name == "" {
		return "", errors.New("no worktree was entered: " + problem(err))
	}
	w := newSite(a.common, a.home.settings, launcher.New(a.programs.worker()))
	w.tree, w.outer, w.project, w.ports.allowed, w.checkpoints.turn = made.Name, a.site, a.project, a.ports.allowed, a.checkpoints.turn
	w.settings.Sandbox = a.facts().Isolation.Backend // never a weaker one
	w.sites.Store(w, nil)
	if err := w.choose(ctx); err != nil {
		w.close()
		_, _ = a.askTrees(ctx, "tree_leave", treeRequest{Name: w.tree}) // it goes only if nothing is in it
		return "", err
	}
	if a.depth == 0 { // its jobs could still write the workspace
		a.pool.StopWriters()
	}
	return made.Text, a.move(w)
}

// leaveTree ends the worktree's workers, and only then has it looked at.
func (a *actor) leaveTree(ctx context.Context, remove bool) (string, error) {
	w := a.site
	if w.outer == nil {
		return "", errors.New("the session is not in a worktree")
	}
	w.endChanges(context.WithoutCancel(ctx))
	w.close()
	err := a.move(w.outer)
	left, failed := a.askTrees(ctx, "tree_leave", treeRequest{Name: w.tree, Remove: remove})
	return left.Text, errors.Join(err, failed)
}

// move is safe as no other call of the actor's runs beside the one that moves it.
func (a *actor) move(to *site) error {
	if a.site = to; a.depth == 0 {
		a.current.Store(to)
	}
	if a.depth == 0 && a.agent != nil {
		_ = a.agent.send(wire.AgentIn{Setup: a.agentSetup()}) // failing, it is rebuilt
	}
	return write(a, ledger.Supervisor, kindWorktree, "", promptRecord{Text: to.tree})
}
