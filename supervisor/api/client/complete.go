package client

import (
	"path"
	"slices"
	"strings"

	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
)

// complete does for an event what needs no supervisor: it adds what the ledger has, and takes out what no surface should show.
func (c *Client) complete(e *api.Event) {
	all := func(string) bool { return true }
	switch {
	case e.Session != nil:
		c.session.Store(&e.Session.ID)
	case e.Approval != nil:
		blank(e.Approval.Grant, all)
	case e.Plan != nil:
		blank(e.Plan.Grant, func(name string) bool { return slices.Contains(e.Plan.Passed, name) })
	case e.Status != nil:
		var open map[string][]string
		if id := c.session.Load(); id != nil {
			open = c.store().Connections(*id)
		}
		for i := range e.Status.Workers {
			worker := &e.Status.Workers[i]
			blank(&worker.Grant, all)
			worker.Connections = open[path.Base(worker.Name)]
		}
	}
}

// blank leaves only the names of the variables that secret picks.
func blank(grant *sandbox.Grant, secret func(name string) bool) {
	if grant == nil {
		return
	}
	grant.Edition = 0
	for i, variable := range grant.Env {
		if name, _, _ := strings.Cut(variable, "="); secret(name) {
			grant.Env[i] = name
		}
	}
}
