package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/servers"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/client"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/config"
)

// askStore calls one of the store's services, and waits.
func askStore[R, A any](ctx context.Context, c *console, supervisor *client.Client, service string, args A) (answer R, _ error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return answer, err
	}
	event, err := c.request(ctx, supervisor, api.Request{Consult: &api.Consult{Service: service, Args: encoded}}, api.EventConsulted)
	if err != nil {
		return answer, err
	} else if event.Consulted.Error != "" {
		return answer, errors.New(event.Consulted.Error)
	}
	return answer, json.Unmarshal(event.Consulted.Data, &answer)
}

// diagnose also asks after the store and the MCP servers, if a worker can be started.
func (c *console) diagnose(store **relayed.StoreStatus, found *[]servers.Server) (api.Event, error) {
	supervisor, err := c.connect(api.Owner)
	if err != nil {
		return api.Event{}, err
	}
	defer supervisor.Close()
	ctx := c.interruptible()
	event, err := c.request(ctx, supervisor, api.Request{Diagnose: true}, api.EventDiagnosis)
	if err != nil || event.Diagnosis.Sandbox == nil || event.Diagnosis.SandboxProblem != "" {
		return event, err
	}
	status, err := askStore[relayed.StoreStatus](ctx, c, supervisor, relayed.ServiceStoreStatus, struct{}{})
	if *store = &status; err != nil {
		status.Problem = err.Error()
	}
	*found, _ = c.servers(ctx, supervisor) // the diagnosis has any fault in the settings
	return event, ctx.Err()
}

// storeSupervisor starts one on an empty folder: sessions outlive their workspaces, and some are on other hosts.
func (c *console) storeSupervisor() (*client.Client, error) {
	empty, err := emptyFolder()
	if err != nil {
		return nil, err
	}
	return c.startSupervisor(api.Owner, api.Flags{Workspace: empty, Sandbox: c.flags.Sandbox, Image: c.flags.Image}, c.stderr, c.warn)
}

func (c *console) withSessionIndex(use func(history.Index) error) error {
	supervisor, err := c.storeSupervisor()
	if err != nil {
		return err
	}
	defer supervisor.Close()
	ctx := c.interruptible()
	return use(func(r relayed.SessionsRequest) (relayed.SessionsAnswer, error) {
		return askStore[relayed.SessionsAnswer](ctx, c, supervisor, relayed.ServiceSessions, r)
	})
}

// leads asks the index where a text may be. It fails only if it is interrupted: without an index every ledger is read.
func (c *console) leads(sessions []history.Summary, text string) (leads history.Leads, _ error) {
	if len(sessions) == 0 {
		return leads, nil
	}
	meter := c.newMeter()
	err := c.withSessionIndex(func(index history.Index) (err error) {
		leads, err = index.Leads(sessions, text, func(done int) { meter.show(fmt.Sprintf("Indexing: %d of %d sessions", done, len(sessions))) })
		return err
	})
	if meter.clear(); errors.Is(err, context.Canceled) {
		return leads, err
	} else if err != nil {
		c.warn("searching without the index: " + err.Error())
	}
	return leads, nil
}

// tidySessionIndex takes deleted sessions out of the index, if there may be one.
func (c *console) tidySessionIndex() {
	state, _ := desktop.StateDir()         // the sessions were found there
	own, _ := userfile.Read(c.flags.Flags) // with faulty settings no server can be reached
	if _, err := os.Lstat(filepath.Join(state, "store", "sessions.db")); err != nil && config.Text(own.Stack(), "store_url") == "" {
		return
	}
	if err := c.withSessionIndex(func(index history.Index) error { _, err := index.Tidy(); return err }); err != nil {
		c.warn("deleted sessions stay in the index until the next search: " + err.Error())
	}
	if err := c.peers().Tidy(c.interruptible()); err != nil {
		c.warn("other servers may find deleted sessions until `bulkhead serve` next reaches the store: " + err.Error())
	}
}

// emptyFolder stands in where no workspace is needed.
func emptyFolder() (string, error) {
	cache, err := desktop.CacheDir()
	if err != nil {
		return "", err
	}
	return cache + "-empty", os.MkdirAll(cache+"-empty", 0o700)
}
