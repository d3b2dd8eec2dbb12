// Package store tests memory, the index and the search of sessions through the real programs, on SQLite and on PostgreSQL.
package store

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/store/pgtest"
)

func TestMain(m *testing.M) { harness.Main(m, pgtest.Stop) }

const mayChangeMemory = "BULKHEAD_ALLOW=remember(project),remember(user),forget(*),wipe_memory(project),wipe_memory(user)"

// newUser lets the model change memory unasked.
func newUser(t *testing.T) *harness.User {
	u := harness.New(t)
	u.Env = append(u.Env, mayChangeMemory)
	return u
}

// eachEngine runs a test with each database.
func eachEngine(t *testing.T, test func(*testing.T, *harness.User)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, newUser(t)) })
	t.Run("postgres", func(t *testing.T) {
		u := newUser(t)
		u.Env = append(u.Env, "BULKHEAD_STORE_URL="+pgtest.New(t).Role().String())
		test(t, u)
	})
}

func inStore(u *harness.User, name string) string {
	return filepath.Join(u.Home, ".local/state/bulkhead/store", name)
}

func finds(query string, parts ...string) harness.Step {
	quoted, _ := json.Marshal(query)
	return harness.Works("knowledge_search", `{"query":`+string(quoted)+`}`, parts...)
}

var writing = []string{"--profile", "write"}

func index(t *testing.T, u *harness.User, flags ...string) (done relayed.IndexProgress) {
	t.Helper()
	harness.Must(t, json.Unmarshal([]byte(harness.Expect(t, u.Run(append([]string{"index", "--json"}, flags...)...), 0)), &done))
	return done
}

func wantCounts(t *testing.T, got relayed.IndexProgress, files, indexed, removed int) {
	t.Helper()
	if got.Files != files || got.Indexed != indexed || got.Removed != removed {
		t.Errorf("want %d files, %d indexed and %d removed: %+v", files, indexed, removed, got)
	}
}
