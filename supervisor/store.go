package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/workers/sdk/wire"
)

// embeddingRequests is how many the store may make for one search, or one step of indexing.
const embeddingRequests = 256

// equipStore tells a new store worker whose it is, and serves its channels until it ends.
func (w *site) equipStore(ctx context.Context, worker *pool.Worker) error {
	setup := w.settings.Accounts.Store
	setup.User, setup.Project, setup.CA = w.settings.Dirs.User, filepath.Base(w.settings.ProjectDir()), w.settings.CA()
	// Finding the key may run a program, which a session that embeds nothing should not wait for.
	reach := sync.OnceValues(func() (way, error) {
		return reachFor(context.WithoutCancel(ctx), w.settings, "embedding", w.console, w.log)
	})
	go egress.Serve(worker.Channels(), w.log, func(answer http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect { // wherever it says
			toDatabase(answer, setup)
		} else if to, err := reach(); err != nil || w.embeddings.Add(-1) < 0 {
			http.Error(answer, "the model is not set up, or was asked too often", http.StatusForbidden)
		} else {
			to.gateway.Allow(embeddingRequests)
			to.gateway.ServeHTTP(answer, r)
		}
	})
	_, err := serviceOn[struct{}](ctx, w, worker, w.plan(policy.Store()).Scope, "setup", setup)
	return err
}

func toDatabase(answer http.ResponseWriter, setup wire.StoreSetup) {
	far, err := net.DialTimeout(setup.Network, setup.Address, 5*time.Second)
	if err != nil {
		egress.Fail(answer, wire.ProxyFailed, err.Error())
		return
	}
	defer far.Close()
	if channel, err := egress.Accept(answer); err == nil {
		join(channel, far, far.Close)
	}
}

// recall is what the store has for a session's prompt. A store that was never written is not started.
func (w *site) recall(ctx context.Context) string {
	if _, err := os.Lstat(filepath.Join(w.settings.Dirs.State, "store", "memory.db")); errors.Is(err, fs.ErrNotExist) && w.settings.Accounts.Store.URL == "" {
		return ""
	}
	text, err := service[string](ctx, w, policy.Store(), "recall", struct{}{})
	if err != nil && ctx.Err() == nil {
		w.console.warn("this session goes on without memory: " + err.Error())
	}
	return text
}

// crawl has the crawler read what the rules and the warden let it read now. Known secrets go no further.
func (w *site) crawl(ctx context.Context, tool string, step json.RawMessage) (json.RawMessage, error) {
	worker, err := w.pool.Get(ctx, w.plan(policy.Crawler()))
	if err != nil {
		return nil, err
	}
	scope := w.plan(policy.Crawler()).Scope
	scope.Barred = w.barred(false)
	read, err := serviceOn[json.RawMessage](ctx, w, worker, scope, tool, wire.Crawl{Documents: w.facts().Documents, Hide: w.settings.Hide, Step: step})
	return w.settings.Vault.RedactJSON(read), err
}

// runStored makes a model's call. The store answers a search with places, and the crawler reads them.
func (w *site) runStored(ctx context.Context, worker *pool.Worker, call wire.Call) wire.Result {
	w.embeddings.Store(embeddingRequests)
	call.Args = w.settings.Vault.RedactJSON(call.Args)
	result, err := worker.Run(ctx, call, func(string) {})
	if err == nil && result.Data != nil && call.Tool == "knowledge_search" {
		if result.Data, err = w.crawl(ctx, "excerpts", result.Data); err == nil {
			err = json.Unmarshal(result.Data, &result.Text)
		}
	} else if err != nil {
		err = errors.New(err.Error() + ". " + outcomeUnknown)
	}
	return wire.Result{Text: result.Text + problem(err), IsError: result.IsError || err != nil}
}

// consultStore passes on one of the owner's questions. A step of indexing goes by way of the crawler.
func (w *site) consultStore(ctx context.Context, c api.Consult) (_ json.RawMessage, err error) {
	if c.Service == "index" {
		err = w.watchBefore(ctx, &visit{row: policy.Crawler()})
	}
	if c.Args = w.settings.Vault.RedactJSON(c.Args); err == nil && (c.Service == "index" || c.Service == "index_more") {
		w.embeddings.Store(embeddingRequests)
		c.Args, err = w.crawl(ctx, c.Service, c.Args)
	}
	if err != nil {
		return nil, err
	}
	return service[json.RawMessage](ctx, w, policy.Store(), c.Service, c.Args)
}
