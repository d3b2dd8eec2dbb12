// Package store tests memory, the index and the search of sessions through the real programs, on SQLite and on PostgreSQL.
package store

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/store/pgtest"
)

func TestMain(m *testing.M) { harness.Main(m, pgtest.Stop) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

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

func settle(u *harness.User, settings string) {
	u.Write(filepath.Join(u.Home, ".config/bulkhead/config.toml"), settings)
}

func inStore(u *harness.User, name string) string {
	return filepath.Join(u.Home, ".local/state/bulkhead/store", name)
}

// want checks that a text has each part, and none that begins with !.
func want(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(text, part) == absent {
			t.Errorf("%q should be there: %v\n%s", part, !absent, text)
		}
	}
}

// succeeds returns what a command printed on standard output.
func succeeds(t *testing.T, r harness.Result) string {
	t.Helper()
	if r.Code != 0 {
		t.Fatal(r)
	}
	return r.Stdout
}

// step is a tool's call, and what is wanted of its result.
type step struct {
	tool, args string
	fails      bool
	parts      []string
}

func works(tool, args string, parts ...string) step { return step{tool, args, false, parts} }

func fails(tool, args string, parts ...string) step { return step{tool, args, true, parts} }

func finds(query string, parts ...string) step {
	quoted, _ := json.Marshal(query)
	return works("knowledge_search", `{"query":`+string(quoted)+`}`, parts...)
}

var writing = []string{"--profile", "write"}

// play has a scripted model make the calls, in order, in a new session. It returns the run and its system prompt.
func play(t *testing.T, u *harness.User, flags []string, steps ...step) (harness.Result, string) {
	t.Helper()
	var replies []scripted.Reply
	for _, s := range steps {
		replies = append(replies, scripted.Do(scripted.Call{Name: s.tool, Args: s.args}))
	}
	model := harness.Model(t, scripted.Steps(append(replies, scripted.Say("done"))...))
	r := u.Run(slices.Concat([]string{"run"}, scripted.Messages.Flags(model.URL), flags, []string{"go"})...)
	requests := model.Requests()
	if len(requests) != len(steps)+1 {
		t.Fatal(r)
	}
	for i, call := range requests[len(steps)].Calls {
		if call.IsError != steps[i].fails {
			t.Errorf("%s %s: error is %v: %s", call.Name, call.Args, call.IsError, call.Result)
		}
		want(t, call.Result, steps[i].parts...)
	}
	return r, requests[0].System
}

func index(t *testing.T, u *harness.User, flags ...string) (done relayed.IndexProgress) {
	t.Helper()
	check(t, json.Unmarshal([]byte(succeeds(t, u.Run(append([]string{"index", "--json"}, flags...)...))), &done))
	return done
}

func wantCounts(t *testing.T, got relayed.IndexProgress, files, indexed, removed int) {
	t.Helper()
	if got.Files != files || got.Indexed != indexed || got.Removed != removed {
		t.Errorf("want %d files, %d indexed and %d removed: %+v", files, indexed, removed, got)
	}
}
