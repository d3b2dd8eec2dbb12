package library

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// Where a test's files go, below its root.
const (
	inProject = "work/.agents/"
	inHome    = "home/.agents/"
)

type world struct {
	*testing.T
	root  string
	scope wire.Scope
}

func newWorld(t *testing.T, files map[string]string) *world {
	root, err := filepath.EvalSymlinks(t.TempDir())
	w := &world{T: t, root: root}
	w.must(err)
	w.scope = wire.Scope{Workspace: w.path("work"), Library: map[string]string{skillShelf: w.path(inHome + skillShelf), roleShelf: w.path(inHome + roleShelf)}}
	w.scope.Read = []string{w.scope.Workspace, w.scope.Library[skillShelf], w.scope.Library[roleShelf]}
	for _, dir := range w.scope.Read {
		w.must(os.MkdirAll(dir, 0o755))
	}
	for name, content := range files {
		w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
		w.must(os.WriteFile(w.path(name), []byte(content), 0o644))
	}
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) call(tool sdk.Tool, args string) wire.Result {
	return tool.Run(w.Context(), sdk.Call{Call: wire.Call{Args: []byte(args), Scope: w.scope}})
}

func (w *world) brief() (briefing relayed.Briefing, found wire.Project) {
	w.must(Brief(w.Context(), scope.Scope(w.scope), &found))
	w.must(json.Unmarshal(found.Briefing, &briefing))
	return briefing, found
}

func (w *world) role(name string) (role wire.Role, failure string) {
	result := w.call(Role(), `"`+name+`"`)
	if !result.IsError {
		w.must(json.Unmarshal(result.Data, &role))
	}
	return role, result.Text
}

func markdown(header, body string) string { return "---\n" + header + "\n---\n" + body + "\n" }

func entry(entries []relayed.Entry, name string) relayed.Entry {
	for _, e := range entries {
		if e.Name == name {
			return e
		}
	}
	return relayed.Entry{}
}
