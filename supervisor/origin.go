package supervisor

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"bulkhead/supervisor/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/sdk/wire"
)

// recentFor is how long after its last use a session resumes by itself.
const recentFor = 7 * 24 * time.Hour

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
}

// choose finds the session to resume, and locks and reads it, or names a new one.
func (s *server) choose(store ledger.Store, which api.Open) (*origin, error) {
	set, patience := s.stack.Settings(), lockPatience
	fresh := &origin{id: ledger.NewID(), seen: map[string]string{}}
	id, err := s.find(store, which, set.Workspace)
	if err != nil {
		return nil, usage(err)
	} else if id == "" || which.Fork {
		fresh.parent = id
		return fresh, nil
	}
	optional := which == api.Open{Recent: true}
	if optional {
		patience = 0
	}
	old := &origin{id: id, seen: map[string]string{}}
	if old.ledger, old.setAside, err = store.Open(id, patience, set.Vault.RedactJSON, old.pickUp); err != nil && optional {
		s.console.warn("this is a new session: " + err.Error())
		return fresh, nil
	}
	return old, err
}

// find returns the session that which asks for, if there is one.
func (s *server) find(store ledger.Store, which api.Open, workspace string) (ledger.ID, error) {
	if which.Resume != "" {
		id, err := store.Find(which.Resume)
		// Only the user sets a workspace: a ledger does not.
		if first, _ := peek(store, id, workspace); first.Command != nil {
			return "", fmt.Errorf("session %s records a command, and has no conversation to resume", id)
		} else if first.RemoteDir != "" && first.Workspace != workspace {
			return "", fmt.Errorf("session %s belongs to another workspace\nResume it with --remote %s", id, first.Workspace)
		} else if first.Workspace != "" && first.Workspace != workspace {
			return "", fmt.Errorf("session %s belongs to another workspace\nResume it with --workspace %s", id, first.Workspace)
		}
		return id, err
	}
	since := time.Now().Add(-recentFor)
	if which.Continue {
		since = time.Time{}
	} else if !which.Recent {
		return "", nil
	}
	ids, err := store.List(since)
	for _, id := range ids {
		if first, begun := peek(store, id, workspace); begun && first.Workspace == "" {
			s.console.warn(fmt.Sprintf("session %s is passed over, since its first record cannot be read", id))
		} else if begun && first.Workspace == workspace && first.Command == nil {
			return id, nil
		}
	}
	if which.Continue {
		err = errors.Join(fmt.Errorf("there is no session to continue in %s", workspace), err)
	}
	return "", err
}

// peek returns what can be read of a session's first record. begun is false for a whole ledger of this workspace with no prompt.
func peek(store ledger.Store, id ledger.ID, workspace string) (first openRecord, begun bool) {
	_, err := store.Read(id, func(r ledger.Record) error {
		if r.Seq == 1 {
			first, _ = bodyOf[openRecord](r)
		}
		if r.Kind == kindPrompt || first.Command != nil || first.Workspace != workspace {
			return errors.ErrUnsupported // any error ends the reading
		}
		return nil
	})
	if damage, ok := errors.AsType[*ledger.Damage](err); ok && damage.Record == 1 {
		first, _ = bodyOf[openRecord](damage.Found)
	}
	return first, err != nil
}

// pickUp takes from one record what the supervisor must remember, and parses no more than that.
func (o *origin) pickUp(r ledger.Record) error {
	o.epoch = r.Epoch
	switch {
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
		if _, rest, found := bytes.Cut(r.Body, []byte(seenMember)); found {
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
