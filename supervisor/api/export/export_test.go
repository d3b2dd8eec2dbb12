package export

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/supervisor/api/saved"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/catalog/trail"
)

func TestAnEventSaysWhatWasDoneAndNothingThatWasSaid(t *testing.T) {
	for _, c := range [][3]string{
		{"prompt", `{"text":"SAID","attached":[{"name":"a","text":"SAID","image":"SAID"}]}`, `{"attached":[{"name":"a"}]}`},
		{"call", `{"tool":"write","args":{"path":"a","content":"SAID"},"change":{"path":"/a","diff":"SAID"},"reason":"no match:\nSAID"}`,
			`{"args":{"path":"a"},"change":{"path":"/a"},"reason":"the call could not be prepared","tool":"write"}`},
		{"call", `{"tool":"bash","args":{"command":"a <b"},"reason":"the user refused this call, and said: SAID"}`, `{"args":{"command":"a <b"},"reason":"the user refused this call","tool":"bash"}`},
		{"call", `{"tool":"job_input","args":{"text":"rm x"}}`, `{"args":{"text":"rm x"},"tool":"job_input"}`},
		{"call", `{"tool":"write","reason":"bad arguments for write, which did not run: [SAID] is no string"}`, `{"reason":"bad arguments for write","tool":"write"}`},
		{"call", `{"tool":"read","reason":"refused: the hook lint objects: SAID"}`, `{"reason":"refused: the hook lint objects","tool":"read"}`},
		{"open", `{"id":"a","name":"SAID"}`, `{"id":"a"}`},
		{"configure", `{"id":"a","name":"SAID"}`, `{"id":"a"}`},
		{"answer", `{"choice":"once","note":"SAID","by":"editor"}`, `{"by":"editor","choice":"once"}`},
		{"result", `{"text":"SAID","images":["SAID"],"ms":3}`, `{"ms":3}`},
		{"done", `{"stop":"done","text":"SAID","changes":{"files":[{"path":"a","hunks":["SAID"]},"SAID",["SAID"]]}}`, `{"changes":{"files":[{"path":"a"},{},{}]},"stop":"done"}`},
		{"a later kind", `{"text":"SAID"}`, `{}`},
	} {
		if got := withoutContent(c[0], []byte(c[1])); string(got) != c[2] {
			t.Errorf("%s\ngot  %s\nwant %s", c[1], got, c[2])
		}
	}
}

func TestACallKeepsTheArgumentsThatSayWhatItDid(t *testing.T) {
	const kept = `"operation":"hover","program":"./app","revision":"main","worktree":true`
	if got := withoutContent("call", []byte(`{"args":{"prompt":"SAID",`+kept+`}}`)); string(got) != `{"args":{`+kept+`}}` {
		t.Errorf("got %s", got)
	}
}

func TestAReasonKeepsOnlyWhatIsKnownToQuoteNothing(t *testing.T) {
	for _, c := range [][3]string{
		{"allow", "the rule bash(go test *) allows it", "the rule bash(go test *) allows it"},
		{"deny", "refused: the rule edit(*.pem) denies it", "refused: the rule edit(*.pem) denies it"},
		{"deny", "refused: bash is not among your tools, which a policy limits", "refused: bash is not among your tools, which a policy limits"},
		{"deny", "refused: it deletes files, which every profile asks about, and nobody is there to approve it. More.", "refused: it deletes files, which every profile asks about, and nobody is there to approve it"},
		{"deny", "refused: the hook my lint objects: SAID objects, and nobody is there to approve it", "refused: the hook my lint objects"},
		{"deny", "cannot write .env: the path is hidden\nMore.", "cannot write .env: the path is hidden"},
		{"deny", `cannot edit a.ipynb: it has "SAID" twice`, unprepared},
		{"deny", "refused: a later message, which quotes SAID", unprepared},
		{"deny", "SAID\nthe user refused this call", unprepared},
		{"", "SAID", unprepared},
	} {
		if got := unquoted(c[0], c[1]); got != c[2] {
			t.Errorf("%q became %q, want %q", c[1], got, c[2])
		}
	}
}

func FuzzBody(f *testing.F) {
	f.Add("call", `{"tool":"write","args":{"path":"a"},"reason":"x"}`)
	f.Add("done", `{"changes":{"files":[{"path":"a"},[1]]}}`)
	f.Fuzz(func(t *testing.T, kind, body string) {
		if got := bounded(withoutContent(kind, []byte(body))); !json.Valid(got) || len(got) > maxBody {
			t.Errorf("%q", got)
		}
	})
}

// However the collector fails and the ledger grows, it ends with every record, in order.
func TestNoEventIsPassedOver(t *testing.T) {
	store := saved.Store(filepath.Join(t.TempDir(), "sessions"))
	if err := store.MakeKey(); err != nil {
		t.Fatal(err)
	}
	for seed := range 5 {
		id := string(ledger.NewID())
		l, _, err := ledger.Store(store).Open(ledger.ID(id), 0, func(body []byte) []byte { return body }, func(ledger.Record) error { return nil })
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		written, has, posts := 0, 0, 0
		fails := rapid.SliceOfN(rapid.Bool(), 8, 8).Example(seed)
		sender := Sender{Store: store, Content: true, Post: func(_ context.Context, events []trail.Event) error {
			if posts++; posts <= len(fails) && fails[posts-1] {
				return errors.New("down")
			}
			for _, e := range events {
				if has++; e.Record != has || len(e.Body) > maxBody || len(events) > batchEvents {
					t.Fatalf("seed %d: event %d is of record %d, with %d bytes, among %d", seed, has, e.Record, len(e.Body), len(events))
				}
			}
			return nil
		}}
		for _, more := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 3, batchEvents + 1}), 3, 3).Example(seed) {
			for i := range more {
				body, _ := json.Marshal(strings.Repeat("é", map[int]int{2: maxBody}[i]))
				if written++; l.Append(ledger.Entry{Kind: "note", Body: body}) != nil {
					t.Fatal("cannot append")
				}
			}
			_, _ = sender.Send(t.Context(), id, false)
		}
		posts = len(fails)
		if _, err := sender.Send(t.Context(), id, false); err != nil || has != written {
			t.Errorf("seed %d: the collector has %d of %d: %v", seed, has, written, err)
		}
	}
}

func TestWaitingForAnotherSenderCanBeInterrupted(t *testing.T) {
	state := t.TempDir()
	if err := os.CopyFS(state, os.DirFS("../saved/testdata/state-v1")); err != nil {
		t.Fatal(err)
	}
	store := saved.Store(filepath.Join(state, "sessions"))
	ids, _ := Backlog(store)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	var second error
	_, err := Sender{Store: store, Post: func(context.Context, []trail.Event) error {
		_, second = Sender{Store: store}.Send(ended, ids[0], false)
		return nil
	}}.Send(t.Context(), ids[0], false)
	if err != nil || !errors.Is(second, context.Canceled) {
		t.Errorf("the first ended with %v, and the second with %v", err, second)
	}
}

func TestStoredProgressIsRead(t *testing.T) {
	state := t.TempDir()
	if err := os.CopyFS(state, os.DirFS("../saved/testdata/state-v1")); err != nil {
		t.Fatal(err)
	}
	store := saved.Store(filepath.Join(state, "sessions"))
	ids, err := Backlog(store)
	if err != nil || len(ids) != 1 {
		t.Fatal(ids, err)
	}
	var kinds []string
	_, err = Sender{Store: store, Post: func(_ context.Context, events []trail.Event) error {
		for _, e := range events {
			kinds = append(kinds, e.Kind)
		}
		return nil
	}}.Send(t.Context(), ids[0], false)
	if left, _ := Backlog(store); err != nil || strings.Join(kinds, " ") != "connection connection" || len(left) > 0 {
		t.Errorf("sent %q, and left %q: %v", kinds, left, err)
	}
}

func TestOnlyAReadersOwnErrorIsTakenForARefusal(t *testing.T) {
	const said = "cannot read x: the path is hidden"
	for tool, want := range map[string]string{"read": said, "git_diff": said, "bash": "", "job_output": "", "mcp__a__b": ""} {
		reads := map[string]bool{}
		outOfReach(reads, ledger.Record{Entry: ledger.Entry{Kind: "call", Call: "c1", Body: []byte(`{"verdict":"allow","tool":"` + tool + `"}`)}})
		if got := outOfReach(reads, ledger.Record{Entry: ledger.Entry{Kind: "result", Call: "c1", Body: []byte(`{"is_error":true,"text":"` + said + `\nmore"}`)}}); got != want {
			t.Errorf("%s: got %q", tool, got)
		}
	}
}
