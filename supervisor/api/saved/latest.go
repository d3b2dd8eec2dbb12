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
// It sets Fault if what is asked for is no conversation of this workspace.
func (s Store) Resolve(which api.Open, workspace string) (_ api.Open, warnings []string) {
	if which, warnings = s.find(which, workspace); which.Fault == "" && which.Fork {
		which.Fault = s.forged(which.Resume)
	}
	return which, warnings
}

func (s Store) find(which api.Open, workspace string) (_ api.Open, warnings []string) {
	if which.Resume != "" {
		which.Fault = s.unfit(which.Resume, workspace)
		return which, nil
	} else if !which.Continue && !which.Recent {
		return which, nil
	} else if which.Continue {
		which.Fault = "there is no session to continue in " + workspace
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
			which.Resume, which.Fault = id, ""
			break
		}
	}
	return which, warnings
}

// forged keeps a fork, which signs its copies afresh, from vouching for records that do not verify. The last may be half written.
func (s Store) forged(id string) string {
	if !ledger.Store(s).Has(ledger.ID(id)) {
		return ""
	} else if v := s.Verify(id); v.Problem != "" && !v.torn {
		return fmt.Sprintf("cannot fork session %s: %s", id, v.Problem)
	}
	return ""
}

// unfit passes a session that is missing or damaged, which the supervisor reports.
func (s Store) unfit(id, workspace string) string {
	var first opening
	if ledger.Store(s).Has(ledger.ID(id)) {
		_, _ = ledger.Read(s.Path(id), func(r ledger.Record) error {
			first = openingIn(r)
			return errors.ErrUnsupported // any error ends the reading
		})
	}
	switch {
	case first.Command != nil:
		return fmt.Sprintf("session %s records a command, and has no conversation to resume", id)
	case first.Workspace == "" || first.Workspace == workspace:
		return ""
	case first.RemoteDir != "":
		return fmt.Sprintf("session %s belongs to another workspace\nResume it with --remote %s", id, first.Workspace)
	}
	return fmt.Sprintf("session %s belongs to another workspace\nResume it with --workspace %s", id, first.Workspace)
}

// peek returns what can be read of a session's first record. begun is false for a whole ledger of this workspace with no prompt.
func (s Store) peek(id, workspace string) (first opening, begun bool) {
	_, err := ledger.Read(s.Path(id), func(r ledger.Record) error {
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
