package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/sdk/wire"
)

const (
	kindUndo   ledger.Kind = "undo"   // relayed.Undo, before it is carried out
	kindUndone ledger.Kind = "undone" // relayed.UndoReport

	// checkpointTime allows for copying a large workspace.
	checkpointTime = 10 * time.Minute
	maxReport      = 4 << 20
)

// checkpoints is the state of one turn, in which calls that write run one at a time.
type checkpoints struct {
	turn wire.Save
	// begun says that the worker knows of the turn, and whole that it was asked to save the whole workspace.
	begun, whole bool
}

// beginChanges is told of each turn's prompt.
func (w *site) beginChanges(prompt string) {
	w.checkpoints = checkpoints{turn: wire.Save{Turn: string(ledger.NewID()), Session: string(w.id), Prompt: fmt.Sprintf("%.200s", w.settings.Vault.Redact(prompt))}}
}

// beforeChange comes just before each of a model's calls that can write. Undo
// is no wall, so a call goes on without it: it may be the one that frees the disk.
func (w *site) beforeChange(ctx context.Context, v *visit) error {
	c := &w.checkpoints
	if v.Change == nil && c.whole {
		return nil
	}
	c.begun, c.whole = true, c.whole || v.Change == nil
	save := c.turn
	save.Edit = v.Change
	if _, err := w.askCheckpoints(ctx, wire.ToolSave, save); ctx.Err() != nil {
		return errInterrupted
	} else if err != nil {
		v.note("no checkpoint was saved: " + err.Error() + "\nThe call ran without one, so undo cannot put back all that this turn changes.")
	}
	return nil
}

func (w *site) endChanges(ctx context.Context) (changes *json.RawMessage) {
	if !w.checkpoints.begun {
		return nil
	}
	w.checkpoints.begun = false
	defer w.pool.Stop(policy.Checkpoints().Worker) // until the next change, it would only take memory
	answer, err := w.askCheckpoints(ctx, wire.ToolChanges, w.checkpoints.turn)
	if err = cmp.Or(err, json.Unmarshal(answer, &changes)); err != nil {
		w.console.warn("cannot tell what this turn changed: " + err.Error())
	}
	return changes
}

func (w *site) askCheckpoints(ctx context.Context, tool string, args wire.Save) (json.RawMessage, error) {
	if tool != wire.ToolSave { // which is part of a visit
		if err := w.watchBefore(ctx, &visit{row: policy.Checkpoints()}); err != nil {
			return nil, err
		}
	}
	args.Hidden = w.facts().Hidden.Paths
	answer, err := service[json.RawMessage](ctx, w, policy.Checkpoints(), tool, args)
	if len(answer) > maxReport {
		return nil, errors.New("the checkpoint worker's answer is too long")
	}
	return answer, err
}

func (s *server) undo(ctx context.Context, request json.RawMessage) error {
	var only struct {
		List, Diff bool
		DryRun     bool `json:"dry_run"`
	}
	if err := json.Unmarshal(request, &only); err != nil {
		return err
	}
	if s.busy.Swap(true) {
		return errors.New("a turn or a command is running\nWait for it to end, or interrupt it.")
	}
	defer s.busy.Store(false)
	w, writes := s.site.current.Load(), !only.List && !only.Diff && !only.DryRun
	if s.session == nil {
		w.journal.command = []string{"undo"}
	} else if writes {
		clear(s.session.main.seen) // no turn runs, so nothing else uses it
	}
	if writes {
		if err := record(w, ledger.User, kindUndo, "", request); err != nil {
			return err
		}
	}
	report, err := w.askCheckpoints(ctx, wire.ToolUndo, wire.Save{Undo: request})
	if err == nil && writes {
		err = record(w, ledger.Worker, kindUndone, "", report)
	}
	if err == nil {
		s.console.emit(api.Event{Type: api.EventUndo, Undo: report})
	}
	return err
}
