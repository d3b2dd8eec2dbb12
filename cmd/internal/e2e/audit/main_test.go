// Package audit checks signed ledgers, their report and their export, through the real programs.
package audit

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestMain(m *testing.M) { harness.Main(m) }

func read(path string) scripted.Call { return scripted.Use("read", map[string]string{"path": path}) }

func state(u *harness.User, names ...string) string {
	return filepath.Join(append([]string{u.Home, ".local", "state", "bulkhead"}, names...)...)
}

func ledgerOf(u *harness.User, id string) string { return state(u, "sessions", id, "ledger.jsonl") }

// turn has the model make these calls in a new session, and returns its id and what it said on standard error.
func turn(t *testing.T, u *harness.User, calls ...scripted.Call) (id, stderr string) {
	t.Helper()
	var replies []scripted.Reply
	for _, call := range calls {
		replies = append(replies, scripted.Do(call))
	}
	model := harness.Model(t, scripted.Steps(append(replies, scripted.Say("the model's answer"))...))
	got := u.Run(slices.Concat([]string{"run", "--profile", "write", "--output", "json", "the user's prompt"}, scripted.Messages.Flags(model.URL))...)
	var result struct{ Session string }
	if err := json.Unmarshal([]byte(got.Stdout), &result); err != nil || got.Code != 0 && got.Code != 3 { // 3 says that a call was refused
		t.Fatal(got)
	}
	return result.Session, got.Stderr
}

func want(t *testing.T, u *harness.User, exit int, says string, args ...string) string {
	t.Helper()
	got := u.Run(args...)
	if got.Code != exit || !strings.Contains(got.Stdout+got.Stderr, says) {
		t.Errorf("%q: want status %d and %q, got %s", args, exit, says, got)
	}
	return got.Stdout
}
