package storage

import (
	"os"
	"slices"
	"time"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api/export"
)

// sent leaves out the sessions that the collector does not have yet: those that were begun or
// resumed with the audit export on, and with exported the rest of the export's backlog.
func sent(sessions []history.Summary, exported bool) (_ []history.Summary, err error) {
	store, _ := history.Store() // they were found in it
	var backlog []string
	if exported {
		if backlog, err = export.Backlog(store); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(sessions), func(s history.Summary) bool {
		return slices.Contains(backlog, s.ID) || export.Owed(store, s.ID)
	}), nil
}

// Expire prunes every workspace's sessions without listing their contents, and returns how many it deleted.
func Expire(age time.Duration, exported bool) (int, error) {
	store, err := history.Store()
	if err != nil {
		return 0, err
	}
	ids, err := store.List(time.Time{})
	if err != nil {
		return 0, err
	}
	var all []history.Summary
	for _, id := range ids {
		if info, err := os.Stat(store.Path(id)); err == nil {
			all = append(all, history.Summary{ID: id, Updated: info.ModTime()})
		}
	}
	deleted, _, err := Prune(all, age, exported, false)
	return len(deleted), err
}

// Unsent names what Prune spared.
func Unsent(count int) string {
	return show.Count(count, "session") + " that the collector does not have yet"
}
