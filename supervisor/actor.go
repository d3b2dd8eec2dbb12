package supervisor

import (
	"fmt"
	"slices"
	"sync"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/catalog/spec"
	"bulkhead/workers/sdk/wire"
)

// actor is one conversation with the model: the session's own, or a subagent's.
type actor struct {
	*session
	// site is where its calls run.
	*site
	// name is the ID of the call that started it. It is empty for the session's own.
	name  string
	depth int
	role  wire.Role
	// places has room for the subagents that it may run at once.
	places chan struct{}
	agent  *agent
	// briefly names the workers that end after each batch. A subagent has none, since its siblings may be using them.
	briefly []string
	// pending is what hooks have for the model.
	pending string

	seeing sync.Mutex
	// seen holds each file's hash as its model last saw it.
	seen map[string]string
}

// offered reports whether a tool is this actor's at all. Only the session's own talks to the user or moves the session.
func (a *actor) offered(tool spec.Tool) bool {
	row, _ := a.rowOf(tool.Name)
	named := func(name string) bool { return policy.Names(name, tool.Name) }
	switch {
	case uint8(row.Effects)&a.role.Withheld != 0, !tool.Unlisted && a.role.Tools != nil && !slices.ContainsFunc(a.role.Tools, named), a.bare && row.Worker == "":
		return false
	case row.Joins: // the jobs may be another agent's
		return a.role.Withheld&uint8(policy.Exec) == 0
	case tool.Name == "task":
		return a.depth < maxDepth
	}
	return a.depth == 0 || row.Worker != ""
}

// write appends a record under the actor's name.
func write[T any](a *actor, author ledger.Author, kind ledger.Kind, call string, body T) error {
	return recordFor(a.site, a.name, author, kind, call, body)
}

// saw notes that the model now knows a file as it stands.
func (a *actor) saw(file *wire.FileHash) {
	if file != nil {
		a.seeing.Lock()
		defer a.seeing.Unlock()
		a.seen[file.Path] = file.Hash
	}
}

// stale says why a change must not be made from what the model knows, if so.
func (a *actor) stale(change wire.Change) error {
	a.seeing.Lock()
	defer a.seeing.Unlock()
	switch hash, read := a.seen[change.Path]; {
	case change.Before == "" || change.Before == hash:
		return nil
	case read:
		return fmt.Errorf("%s has changed since it was read. Read it again first.", change.Path)
	default:
		return fmt.Errorf("%s exists and has not been read in this session. Read it first.", change.Path)
	}
}
