package web

import (
	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/cmd/bulkhead/internal/peers"
)

// sessionsElsewhere lists other servers' sessions in the call's workspaces. A store that fails costs only those.
func (c *call) sessionsElsewhere() (all []host.Info, whole bool) {
	others, err := c.Peers.List(c.r.Context(), peers.Scope{Workspaces: c.workspaces})
	for _, s := range others {
		all = append(all, host.Info{ID: s.ID, Name: s.Name, Workspace: s.Workspace, Model: s.Model, Prompt: s.Prompt,
			Started: s.Started, Updated: s.Updated, State: host.Elsewhere, ReadOnly: true, Server: s.Server})
	}
	return all, c.whole(err)
}

// whole logs why an answer is not, since the reason names the database.
func (c *call) whole(err error) bool {
	if err != nil && c.r.Context().Err() == nil {
		c.Log.Warn(err.Error())
	}
	return err == nil
}
