package store

import (
	"fmt"
	"strings"
	"testing"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
	"bulkhead/workers/store/internal/db"
)

func TestAPromptKeepsTheNewestAndSaysSo(t *testing.T) {
	all := []relayed.Memory{{ID: 1, Scope: relayed.ScopeUser, Text: "one\n# Heading"}}
	for id := range int64(20) {
		all = append(all, relayed.Memory{ID: id + 2, Scope: relayed.ScopeProject, Text: strings.Repeat("x", maxMemory)})
	}
	got := list(all, promptBytes)
	if !strings.HasPrefix(got, "For every project:\n- [1] one # Heading\n\nFor this project:\n(12 more are left out") || !strings.Contains(got, "[21]") || len(got) > promptBytes+200 {
		t.Errorf("%d bytes: %.300s", len(got), got)
	}
}

func TestTheUsersOwnRequests(t *testing.T) {
	k := new(keeper)
	if _, err := k.setUp(t.Context(), sdk.Call{Call: wire.Call{Scope: wire.Scope{Data: t.TempDir()}}}, wire.StoreSetup{Project: "p"}); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		relayed.MemoryRequest
		want string
	}{
		{relayed.MemoryRequest{}, ""}, {relayed.MemoryRequest{Add: "a"}, "1a"}, {relayed.MemoryRequest{Add: "b", Scope: "user"}, "1a2b"},
		{relayed.MemoryRequest{Wipe: true}, "2b"}, {relayed.MemoryRequest{Forget: 2}, ""},
	} {
		left, err := k.memory(t.Context(), sdk.Call{}, step.MemoryRequest)
		var got string
		for _, m := range left {
			got += fmt.Sprint(m.ID, m.Text)
		}
		if err != nil || left == nil || got != step.want {
			t.Errorf("%+v: %v", step, err)
		}
	}
}

func TestWhatBothRankingsHaveComesFirst(t *testing.T) {
	a, b, c := db.Hit{Name: "a"}, db.Hit{Name: "b"}, db.Hit{Name: "c"}
	if got := fuse([]db.Hit{a, b}, []db.Hit{c, b}); fmt.Sprint(got) != fmt.Sprint([]db.Hit{b, a, c}) {
		t.Error(got)
	}
}

func FuzzVectors(f *testing.F) {
	for _, second := range []string{`{"index":0,"embedding":[0,0]}`, `{"index":1,"embedding":[1]}`, `{"index":-1,"embedding":[1]}`, `{"embedding":"AAAA"}`} {
		f.Add([]byte(`{"data":[{"index":1,"embedding":[1e38,-0.5]},` + second + `]}`))
	}
	f.Fuzz(func(t *testing.T, answer []byte) {
		if into := make([][]byte, 2); readVectors(answer, into) == nil && (len(into[0]) == 0 || len(into[1]) == 0) {
			t.Error("a text has no vector")
		}
	})
}
