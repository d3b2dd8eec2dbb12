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

// choose locks and reads the session to resume, or names a new one. A ledger has no say in the workspace or the grants.
func (s *server) choose(store ledger.Store, which api.Open) (_ *origin, err error) {
	set, patience := s.stack.Settings(), lockPatience
	fresh := &origin{id: ledger.NewID(), seen: map[string]string{}}
	old := &origin{id: ledger.ID(which.Resume), seen: map[string]string{}}
	switch {
	case which.Fault != "":
		return nil, usage(errors.New(which.Fault))
	case which.Resume == "":
		return fresh, nil
	case !store.Has(old.id):
		return nil, usage(fmt.Errorf("there is no session %.80q in %s", old.id, store))
	case which.Fork:
		fresh.parent = old.id
		return fresh, nil
	case which.Recent:
		patience = 0
	}
	old.ledger, old.setAside, err = store.Open(old.id, patience, set.Vault.RedactJSON, old.pickUp)
	if err != nil && which.Recent {
		s.console.warn("this is a new session: " + err.Error())
		return fresh, nil
	}
	return old, err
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
	_, err := ledger.Read(store.Path(o.parent), func(r ledger.Record) error { return errors.Join(o.ledger.AppendAt(r.Time, r.Entry), o.pickUp(r)) })
	if damage, ok := errors.AsType[*ledger.Damage](err); err != nil && (!ok || damage.Torn == nil) {
		return fmt.Errorf("cannot fork session %s: %w", o.parent, err)
	}
	return nil
}
