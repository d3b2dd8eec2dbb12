package cron

import (
	"context"

	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/supervisor/api"
)

// On runs jobs as a Host's sessions.
func On(sessions *host.Host) Turn {
	return func(ctx context.Context, j Job, opened func(string)) (api.Done, error) {
		session, err := sessions.Create(host.Cap{Name: "cron:" + j.Name, Workspace: j.Workspace, Profile: j.Profile, Hosts: j.Hosts, MaxCost: j.MaxCost})
		if err != nil {
			return api.Done{}, err
		}
		if opened(session.ID()); ctx.Err() != nil {
			return api.Done{}, ctx.Err()
		}
		return session.Run(ctx, j.Prompt, nil)
	}
}
