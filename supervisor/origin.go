package supervisor

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/sdk/wire"
)

// lockPatience is for a supervisor whose console was just killed, and which needs a moment to let go.
const lockPatience = 2 * time.Second

// origin is what a session starts from.
type origin struct {
	id, parent ledger.ID
	// ledger is nil for a session that is not yet made.
	ledger   *ledger.Ledger
	setAside string

	epoch, calls int
	seen         map[string]string
	unfinished   []ledger.Record
	mode         policy.Mode
	board        []byte
	tree         string
}

// choose locks and reads the session to resume, or names a new one.
func (s *server) choose(store ledger.Store, which api.Open) (*origin, error) {
	set, patience := s.stack.Settings(), lockPatience
	fresh := &origin{id: ledger.NewID(), seen: map[string]string{}}
	if which.Resume == "" && which.Continue {
		return nil, usage(fmt.Errorf("there is no session to continue in %s", set.Workspace))
	} else if which.Resume == "" {
		return fresh, nil
	}
	old := &origin{id: ledger.ID(which.Resume), seen: map[string]string{}}
	err := resumable(store, old.id, set.Workspace)
	if which.Fork {
		fresh.parent = old.id
		return fresh, err
	}
	if which.Recent {
		patience = 0
	}
	if err == nil {
		old.ledger, old.setAside, err = store.Open(old.id, patience, set.Vault.RedactJSON, old.pickUp)
	}
	if err != nil && which.Recent {
		s.console.warn("this is a new session: " + err.Error())
		return fresh, nil
	}
	return old, err
}

// resumable refuses all but a conversation of this workspace. Only the user sets a workspace: a ledger does not.
// A first record that is damaged passes here, and stops whoever reads the ledger next.
func resumable(store ledger.Store, id ledger.ID, workspace string) error {
	if !store.Has(id) {
		return usage(fmt.Errorf("there is no session %.80q in %s", id, store))
	}
	var first openRecord
	_, _ = store.Read(id, func(r ledger.Record) error {
		first, _ = bodyOf[openRecord](r)
		return errors.ErrUnsupported // any error ends the reading
	})
	switch {
	case first.Command != nil:
		return usage(fmt.Errorf("session %s records a command, and has no conversation to resume", id))
	case first.Workspace == "" || first.Workspace == workspace:
		return nil
	case first.RemoteDir != "":
		return usage(fmt.Errorf("session %s belongs to another workspace\nResume it with --remote %s", id, first.Workspace))
	}
	return usage(fmt.Errorf("session %s belongs to another workspace\nResume it with --workspace %s", id, first.Workspace))
}

// pickUp takes from one record what the supervisor must remember, and parses no more than that.
func (o *origin) pickUp(r ledger.Record) error {
	o.epoch = r.Epoch
	switch {
	case r.Kind == kindBoard:
		o.board = bytes.Clone(r.Body)
	case r.Kind == kindWorktree && r.Agent == mainAgent:
		tree, err := bodyOf[promptRecord](r)
		o.tree = tree.Text
		return err
	case r.Kind == kindMode:
		mode, err := bodyOf[promptRecord](r)
		o.mode = policy.Mode(mode.Text)
		return err
	case r.Kind == kindPrompt && bytes.Contains(r.Body, []byte(seenMember)):
		prompt, err := bodyOf[promptRecord](r)
		for _, one := range prompt.Attached {
			if one.Seen != nil {
				o.seen[one.Seen.Path] = one.Seen.Hash
			}
		}
		return err
	case r.Kind == kindCall:
		number, _ := strconv.Atoi(strings.TrimPrefix(r.Call, "c"))
		r.Body = bytes.Clone(r.Body)
		o.calls, o.unfinished = max(o.calls, number), append(o.unfinished, r)
	case r.Kind == kindResult:
		o.unfinished = slices.DeleteFunc(o.unfinished, func(call ledger.Record) bool { return call.Call == r.Call })
		if _, rest, found := bytes.Cut(r.Body, []byte(seenMember)); found && r.Agent == mainAgent {
			r.Body = slices.Concat([]byte(`{"seen":`), rest)
			result, err := bodyOf[struct{ Seen wire.FileHash }](r)
			o.seen[result.Seen.Path] = result.Seen.Hash
			return err
		}
	}
	return nil
}

// fork copies the parent's records onto this ledger's chain. It takes no lock, so the last may be half written.
func (o *origin) fork(store ledger.Store) error {
	_, err := store.Read(o.parent, func(r ledger.Record) error { return errors.Join(o.ledger.AppendAt(r.Time, r.Entry), o.pickUp(r)) })
	if damage, ok := errors.AsType[*ledger.Damage](err); err != nil && (!ok || damage.Torn == nil) {
		return fmt.Errorf("cannot fork session %s: %w", o.parent, err)
	}
	return nil
}
