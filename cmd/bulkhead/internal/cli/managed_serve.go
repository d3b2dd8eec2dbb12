package cli

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/chat"
	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/supervisor/api"
	"bulkhead/workers/config"
	"bulkhead/workers/config/managed"
)

// fitsPolicy returns the refusal that each prompt in a workspace would meet, while somebody is there to read it.
// With no workspace it judges the flags and the settings alone.
func (c *console) fitsPolicy(workspace string) error {
	file, flags := policyInForce().File(), c.flags.Flags
	if file == "" {
		return nil
	} else if flags.Workspace = workspace; workspace == "" {
		if values, _ := userfile.Resolve(c.flags.Flags); strings.Contains(values.Accounts.Models["main"].Fault, file) {
			return usageError(values.Accounts.Models["main"].Fault)
		}
		var err error
		if flags.Workspace, err = emptyFolder(); err != nil {
			return err
		}
	}
	supervisor, release, err := c.connectFor(api.Owner, flags, c.warn)
	if err != nil {
		return err
	}
	defer release()
	defer supervisor.Close()
	supervisor.Send(api.Request{Explain: new("agent")})
	for e := range supervisor.Events() {
		if e.Error != nil && strings.Contains(e.Error.Message, file) {
			return e.Error
		} else if e.Error != nil || e.Type == api.EventExplanation {
			break
		}
	}
	return nil
}

// followPolicy ends all that began under an earlier policy, and the server too if the new one is faulty or turns it off.
func followPolicy(ctx context.Context, changed func() error, sessions *host.Host, chats *chat.Chats, log *slog.Logger) error {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for settling := false; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
		}
		if why := changed(); why != nil {
			changed, settling = managed.Watch(), true
			log.Warn(why.Error())
			sessions.CancelAll("", why.Error())
			chats.Renew()
		} else if settling { // an editor may have been caught in the middle of saving
			if err := turnedOff(config.Serve); err != nil {
				return err
			}
			settling = false
		}
	}
}
