package storage

import (
	"os"
	"slices"
	"time"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/supervisor/api/export"
)

// Sent leaves out the sessions that were begun or resumed with the audit export on, and that the collector does not have yet.
func Sent(sessions []history.Summary) []history.Summary {
	store, _ := history.Store() // they were found in it
	return slices.DeleteFunc(slices.Clone(sessions), func(s history.Summary) bool { return export.Owed(store, s.ID) })
}

// Expire deletes every workspace's sessions that were last written longer ago than age, and returns how many.
// It spares those in use, those that Sent leaves out, and with exported the rest of the export's backlog.
func Expire(age time.Duration, exported bool) (int, error) {
	store, err := history.Store()
	if err != nil {
		return 0, err
	}
	ids, err := store.List(time.Time{})
	var unsent []string
	if err == nil && exported {
		unsent, err = export.Backlog(store)
	}
	if err != nil {
		return 0, err
	}
	var old []history.Summary
	for _, id := range ids {
		if info, err := os.Stat(store.Path(id)); err == nil && time.Since(info.ModTime()) >= age && !slices.Contains(unsent, id) {
			old = append(old, history.Summary{ID: id, Updated: info.ModTime()})
		}
	}
	deleted, err := Prune(Sent(old), age, false)
	return len(deleted), err
}
