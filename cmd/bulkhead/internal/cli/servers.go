package cli

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"

	"golang.org/x/sync/semaphore"

	"bulkhead/cmd/bulkhead/internal/cron"
	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/cmd/bulkhead/internal/peers"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// maxPeerRequests is how many supervisors ask one service after other servers at once, however many clients do.
const maxPeerRequests = 4

// askStoreOnce calls one of the store's services with a supervisor of its own, so that none is kept between calls.
func askStoreOnce[R, A any](ctx context.Context, c *console, service string, args A) (answer R, _ error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return answer, err
	}
	supervisor, err := c.storeSupervisor()
	if err != nil {
		return answer, err
	}
	defer supervisor.Close()
	supervisor.Send(api.Request{Consult: &api.Consult{Service: service, Args: encoded}})
	for {
		select {
		case <-ctx.Done():
			return answer, ctx.Err()
		case event, ok := <-supervisor.Events():
			switch {
			case !ok:
				return answer, supervisor.Err()
			case event.Error != nil:
				return answer, event.Error
			case event.Consulted != nil && event.Consulted.Error != "":
				return answer, errors.New(event.Consulted.Error)
			case event.Consulted != nil:
				err := json.Unmarshal(event.Consulted.Data, &answer)
				return answer, err
			}
		}
	}
}

func sharedStore() bool { return userfile.Text("store_url") != "" }

func serverName() string {
	name, _ := os.Hostname() // it is only shown
	return name
}

// askShared asks after other servers. It is nil unless the store is one that servers can share.
func askShared[R, A any](c *console, service string) func(context.Context, A) (R, error) {
	if !sharedStore() {
		return nil
	}
	places := semaphore.NewWeighted(maxPeerRequests)
	return func(ctx context.Context, args A) (answer R, _ error) {
		if err := places.Acquire(ctx, 1); err != nil {
			return answer, err
		}
		defer places.Release(1)
		return askStoreOnce[R](ctx, c, service, args)
	}
}

func (c *console) sharedRuns() cron.Store {
	return askShared[relayed.RunsAnswer, relayed.RunsRequest](c, relayed.ServiceRuns)
}

func (c *console) peers() peers.Store {
	ask := askShared[relayed.SharedAnswer, relayed.SharedRequest](c, relayed.ServiceShared)
	if ask == nil {
		return nil
	}
	return func(ctx context.Context, r relayed.SharedRequest) (relayed.SharedAnswer, error) {
		r.Server = serverName()
		return ask(ctx, r)
	}
}

// share shows this server's sessions to the others, or takes back what it has shown.
func (c *console) share(ctx context.Context, private bool, log *slog.Logger) error {
	if others := c.peers(); others != nil && !private {
		log.Info("the prompts and answers of served sessions go to the store, for other servers to search; --private-sessions keeps them here")
		others.Share(ctx, log)
	} else if others != nil {
		if err := others.Withdraw(ctx); err != nil && ctx.Err() == nil {
			log.Warn("sessions that were shared before may still be in the store: " + err.Error())
		}
	}
	return nil
}

func (c *console) runs(ctx context.Context, r relayed.RunsRequest) (relayed.RunsAnswer, error) {
	return askStoreOnce[relayed.RunsAnswer](ctx, c, relayed.ServiceRuns, r)
}

func (c *console) jobRunner(sessions *host.Host, log func(string)) (*cron.Runner, error) {
	folder, err := cron.Open()
	return &cron.Runner{Folder: folder, Store: c.runs, Turn: cron.On(sessions), Server: serverName(), Log: log}, err
}

// schedule runs the jobs until ctx ends. report may be nil.
func (c *console) schedule(ctx context.Context, sessions *host.Host, report cron.Reporter, log *slog.Logger) error {
	runner, err := c.jobRunner(sessions, func(line string) { log.Info(line) })
	if err == nil {
		runner.Serve(ctx, report)
	}
	return err
}
