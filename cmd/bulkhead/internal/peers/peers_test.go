package peers

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/workers/catalog/relayed"
)

func TestAStoreCannotAnswerBeyondTheScopeOrPassForThisServer(t *testing.T) {
	said := []relayed.SharedText{{Text: "a walrus"}}
	store := Store(func(context.Context, relayed.SharedRequest) (relayed.SharedAnswer, error) {
		return relayed.SharedAnswer{Others: []relayed.SharedSession{{ID: "1", Workspace: "/own", Texts: said}, {ID: "2", Workspace: "/other", Texts: said}}}, nil
	})
	for want, in := range []Scope{{}, {Workspaces: []string{"/own"}}, {All: true}} {
		all, err := store.List(t.Context(), in)
		hits, failed := store.Search(t.Context(), in, "Walrus")
		if err != nil || failed != nil || len(all) != want || len(hits) != want || want > 0 && (all[0].Server == "" || hits[0].Server == "") {
			t.Errorf("%+v: %+v, %+v", in, all, hits)
		}
	}
}

func TestAGrowingLedgerIsSharedOnceAndInBatches(t *testing.T) {
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	folder := filepath.Join(state, "bulkhead", "sessions", "one")
	write := func(name, content string) {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var requests, texts, removed int
	s := sharer{ask: func(_ context.Context, r relayed.SharedRequest) (none relayed.SharedAnswer, _ error) {
		requests, removed = requests+1, removed+len(r.Remove)
		for _, put := range r.Put {
			texts += len(put.Texts)
		}
		return none, nil
	}}
	step := func(want string) {
		t.Helper()
		requests, texts, removed = 0, 0, 0
		if err := s.update(t.Context()); err != nil || fmt.Sprint(requests, texts, removed) != want {
			t.Errorf("%d requests, %d texts, %d removed; want %s: %v", requests, texts, removed, want, err)
		}
	}
	prompt := `{"v":1,"agent":"main","kind":"prompt","body":{"text":"` + strings.Repeat("x", 70<<10) + `"}}` + "\n"
	ledger := `{"v":1,"kind":"open","body":{"workspace":"/own"}}` + "\n" + strings.Repeat(prompt, 20)
	write("ledger.jsonl", ledger+prompt[:100])
	step("1 0 0") // it is the terminal's
	write("served.json", "{}")
	step("2 20 0")
	step("0 0 0")
	write("ledger.jsonl", ledger+prompt)
	step("1 1 0")
	if err := os.RemoveAll(folder); err != nil {
		t.Fatal(err)
	}
	step("1 0 1")
}
