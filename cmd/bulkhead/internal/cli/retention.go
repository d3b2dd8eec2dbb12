package cli

import (
	"errors"
	"sync"
	"time"

	"bulkhead/cmd/bulkhead/internal/composer"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/storage"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/workers/catalog/trail"
	"bulkhead/workers/config"
)

// sweeper deletes the sessions that are past retention_days, behind the one that has just opened.
type sweeper struct {
	running sync.WaitGroup
	mu      sync.Mutex
	last    time.Time
	err     error
}

// days stops short of the 292 years at which a duration would wrap round.
func days(n int) time.Duration { return time.Duration(min(n, 100_000)) * 24 * time.Hour }

func (c *console) audited() trail.Settings {
	own, _ := userfile.Read(c.flags.Flags) // faulty settings name nothing, and doctor has a line for them
	return config.Audit(own.Stack())
}

// retention is the age at which the commands that clean up delete a session.
func (c *console) retention() time.Duration {
	if n := c.audited().RetentionDays; n > 0 {
		return days(n)
	}
	return storage.Old
}

// auditRows has doctor's line for the collector, if there is one. No request is made to it.
func (c *console) auditRows() []show.DoctorRow {
	settings := c.audited()
	if settings.URL == "" {
		return nil
	}
	text := "events go to " + settings.URL + ", not contacted"
	if settings.Content {
		text += "\nwith prompts, answers and tools' output"
	}
	return []show.DoctorRow{show.Row("audit", text, false)}
}

// retain sweeps once an hour at most, for a server opens many sessions.
func (c *console) retain(settings trail.Settings) {
	s := c.sweeper
	if s == nil || settings.RetentionDays == 0 {
		return
	}
	s.running.Go(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if time.Since(s.last) < time.Hour {
			return
		}
		var deleted int
		s.last = time.Now()
		if deleted, s.err = storage.Expire(days(settings.RetentionDays), settings.URL != ""); deleted > 0 {
			c.tidySessionIndex()
		}
		s.err = errors.Join(s.err, composer.ExpireHistory(days(settings.RetentionDays)))
	})
}

// awaitSweep comes when the screen is the console's own again.
func (c *console) awaitSweep() {
	if c.sweeper.running.Wait(); c.sweeper.err != nil {
		c.warn("some sessions are kept past retention_days: " + c.sweeper.err.Error())
	}
}
