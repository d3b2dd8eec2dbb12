package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func read(path string) scripted.Call { return scripted.Use("read", catalog.ReadArgs{Path: path}) }

func edit(path, from, to string) scripted.Call {
	return scripted.Use("edit", catalog.EditArgs{Path: path, Replacement: catalog.Replacement{OldString: from, NewString: to}})
}

// runArgs is `bulkhead run` against a scripted model.
func runArgs(model *scripted.Server, more ...string) []string {
	return slices.Concat([]string{"run"}, scripted.Messages.Flags(model.URL), more)
}

// history is every call, with its result, as the model last saw them.
func history(t *testing.T, model *scripted.Server) []scripted.Call {
	t.Helper()
	requests := model.Requests()
	if len(requests) == 0 {
		t.Fatal("the model was never asked")
	}
	return requests[len(requests)-1].Calls
}

func sandboxed(t *testing.T) *harness.User {
	t.Helper()
	u := harness.Ordinary(t)
	u.NeedSandbox("auto")
	return u
}

func wantExit(t *testing.T, got harness.Result, code int, stderr ...string) harness.Result {
	t.Helper()
	if got.Code != code || slices.ContainsFunc(stderr, func(part string) bool { return !strings.Contains(got.Stderr, part) }) {
		t.Fatalf("want exit status %d and %q, got %s", code, stderr, got)
	}
	return got
}

// wantResults checks that each result holds its part. A part that begins with ! is an error's.
func wantResults(t *testing.T, calls []scripted.Call, parts ...string) {
	t.Helper()
	if len(calls) != len(parts) {
		t.Fatalf("want %d calls, got %+v", len(parts), calls)
	}
	for i, call := range calls {
		if part, failed := strings.CutPrefix(parts[i], "!"); failed != call.IsError || !strings.Contains(call.Result, part) {
			t.Errorf("call %d, %s: want %q, got %q (error: %v)", i+1, call.Name, parts[i], call.Result, call.IsError)
		}
	}
}

type ledgerRecord struct {
	Author, Kind, Call string
	Epoch              int
	Body               struct {
		ID, Tool, Verdict, Reason, Text string
		Args                            json.RawMessage
	}
}

func ledgerOf(t *testing.T, u *harness.User) []ledgerRecord {
	t.Helper()
	var records []ledgerRecord
	for _, line := range u.Ledger() {
		records = append(records, decode[ledgerRecord](t, string(line)))
	}
	return records
}

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return value
}
