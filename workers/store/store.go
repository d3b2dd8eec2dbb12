// Package store is the worker that keeps memory, the search indexes and what servers tell each other. It sees
// only its own folder, and reaches only the database and the embedding model that
// the settings name. It trusts the supervisor. It holds no authority: what it
// says is advice to a model, and every place that it finds is read by the crawler.
package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
	"bulkhead/workers/store/internal/db"
)

// keeper is the worker's state. All but run is set once, by the supervisor's first call.
type keeper struct {
	store           *db.Store
	scope           db.Scope
	files, sessions db.Index
	// machine names this state folder on a shared server.
	machine string
	// embedder is nil unless embedding_model is set.
	embedder *embedder
	about    relayed.StoreStatus

	indexing sync.Mutex
	run      *run
}

// Worker serves the store's tools.
func Worker() sdk.Worker {
	k := new(keeper)
	return sdk.Worker{Tools: []sdk.Tool{
		sdk.NewService("setup", k.setUp),
		sdk.NewService("recall", k.recall),
		sdk.NewService(relayed.ServiceMemory, k.memory),
		sdk.NewService(relayed.ServiceIndex, k.index),
		sdk.NewService(relayed.ServiceIndexMore, k.indexMore),
		sdk.NewService(relayed.ServiceSessions, k.serveSessions),
		sdk.NewService(relayed.ServiceRuns, k.serveRuns),
		sdk.NewService(relayed.ServiceShared, k.serveShared),
		sdk.NewService(relayed.ServiceStoreStatus, k.status),
		sdk.NewTool("remember", k.remember),
		sdk.NewTool("read_memory", k.readMemory),
		sdk.NewTool("forget", k.forget),
		sdk.NewTool("wipe_memory", k.wipeMemory),
		sdk.NewTool("knowledge_search", k.search),
	}}
}

func (k *keeper) setUp(_ context.Context, call sdk.Call, setup wire.StoreSetup) (none struct{}, _ error) {
	if k.store != nil {
		return none, errors.New("the store has been set up")
	}
	files, sessions := "index-"+setup.Project, "sessions"
	if k.scope.Project = setup.Project; setup.URL == "" {
		k.store, k.about = db.SQLite(call.Scope.Data), relayed.StoreStatus{Engine: "SQLite", Place: call.Scope.Data}
	} else {
		config, err := serverConfig(setup, call.Dial)
		if err != nil {
			return none, err
		}
		k.about = describe(setup, config)
		// People may share a role, so memory goes by their login too. Files and ledgers differ by machine.
		k.store, k.scope.Owner = db.Postgres(config, k.about.Place), setup.User
		k.machine = machineID(call.Scope.Data)
		for _, name := range []*string{&files, &sessions} {
			*name = fmt.Sprintf("%.12x", sha256.Sum256([]byte(setup.User+"/"+k.machine+"/"+*name)))
		}
	}
	k.files, k.sessions = k.store.Index(files), k.store.Index(sessions)
	if setup.Embedding != "" {
		k.embedder = newEmbedder(setup.Embedding, call.Dial)
	}
	return none, nil
}

// machineID names this state folder. Where it cannot be kept, machines take turns at one index, which only costs time.
func machineID(dir string) string {
	path := filepath.Join(dir, "machine")
	if _, err := os.Lstat(path); dir != "" && errors.Is(err, fs.ErrNotExist) {
		_ = os.Symlink(rand.Text(), path) // a link comes whole, and replaces nothing
	}
	id, _ := os.Readlink(path)
	return id
}

func (k *keeper) status(ctx context.Context, _ sdk.Call, _ struct{}) (relayed.StoreStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, recallTime)
	defer cancel()
	status := k.about
	memories, err := k.store.Memories(ctx, k.scope)
	if status.Memories = len(memories); err == nil {
		status.Files, _, err = k.files.Count(ctx, "")
	}
	if err != nil {
		status.Problem = err.Error()
	}
	return status, nil
}
