package saved

import (
	"errors"
	"fmt"
	"time"

	"bulkhead/supervisor/api"
	"bulkhead/supervisor/internal/ledger"
)

// recentFor is how long after its last use a session resumes by itself.
const recentFor = 7 * 24 * time.Hour

// Resolve names in Resume the workspace's session that Continue or Recent asks for, if there is one.
func (s Store) Resolve(which api.Open, workspace string) (_ api.Open, warnings []string) {
	if which.Resume != "" || !which.Continue && !which.Recent {
		return which, nil
	}
	since := time.Now().Add(-recentFor)
	if which.Continue {
		since = time.Time{}
	}
	ids, err := s.List(since)
	if err != nil {
		return which, []string{"cannot list the sessions: " + err.Error()}
	}
	for _, id := range ids {
		if first, begun := s.peek(id, workspace); begun && first.Workspace == "" {
			warnings = append(warnings, fmt.Sprintf("session %s is passed over, since its first record cannot be read", id))
		} else if begun && first.Workspace == workspace && first.Command == nil {
			which.Resume = id
			break
		}
	}
	return which, warnings
}

// peek returns what can be read of a session's first record. begun is false for a whole ledger of this workspace with no prompt.
func (s Store) peek(id, workspace string) (first opening, begun bool) {
	_, err := ledger.Store(s).Read(ledger.ID(id), func(r ledger.Record) error {
		if r.Seq == 1 {
			first = openingIn(r)
		}
		if r.Kind == "prompt" || first.Command != nil || first.Workspace != workspace {
			return errors.ErrUnsupported // any error ends the reading
		}
		return nil
	})
	if damage, ok := errors.AsType[*ledger.Damage](err); ok && damage.Record == 1 {
		first = openingIn(damage.Found)
	}
	return first, err != nil
}
