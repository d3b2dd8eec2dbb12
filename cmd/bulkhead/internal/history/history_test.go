package history

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
)

func sample(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", "..", "..", path))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func sampleLedger(t testing.TB) []byte { return sample(t, "cmd/internal/e2e/testdata/ledger-v1.jsonl") }

// save makes ledger that of the only session, "one".
func save(t testing.TB, ledger []byte) {
	t.Helper()
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	folder := filepath.Join(state, "bulkhead", "sessions", "one")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, ledgerFile), ledger, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestTailHasTheLastTurnsAndAllTheUsage(t *testing.T) {
	whole := sampleLedger(t)
	_, turn, _ := bytes.Cut(whole, []byte("\n"))
	long := string(whole) + strings.Repeat(string(turn), 99)
	for name, ledger := range map[string]string{"plain": long, "crlf": strings.ReplaceAll(long, "\n", "\r\n"), "torn": long + `{"v":1,"seq":9,"ti`} {
		save(t, []byte(ledger))
		past, err := Tail("ON", 2)
		if err != nil {
			t.Fatal(err)
		}
		var got string
		for _, event := range past.Events {
			got += string(event.Type) + ":" + event.Text + "|"
		}
		const want = "prompt:say sample|reasoning:A command will do.|text:Running it.|usage:|call:|result:|call:|result:|text:It printed: sample|usage:|done:|"
		if got != want+want || past.Events[5].Call.Tool != "bash" || past.Events[5].Result.Text != "sample\n" {
			t.Errorf("%s: %s", name, got)
		}
		if past.Turns != 100 || past.Usage.InputTokens != 443100 || past.Latest.InputTokens != 2302 || past.Calls["bash"] != 100 {
			t.Errorf("%s: %+v", name, past)
		}
	}
}

func TestReadingAheadChangesNothingWhereverTheLedgerThenEnded(t *testing.T) {
	whole := sampleLedger(t)
	save(t, whole)
	want, err := Tail("one", 2)
	store, _ := Store()
	if err != nil || want.Turns == 0 {
		t.Fatal(want, err)
	}
	for end := 0; end <= len(whole); end += 97 {
		// What was there of the last line may have been torn, and since replaced.
		if err := os.WriteFile(store.Path("one"), append(whole[:end:end], `"kind":"prompt"`...), 0o600); err != nil {
			t.Fatal(err)
		}
		reading := Ahead("one")
		if err := os.WriteFile(store.Path("one"), whole, 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := reading.Tail("one", 2); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("after %d bytes: %+v, %v", end, got, err)
		}
	}
	if got, err := (Reading{id: "other", end: 50, starts: []int64{7}}).Tail("one", 2); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("after another session: %+v, %v", got, err)
	}
}

func TestTheAgentsSampleIsRead(t *testing.T) {
	var stored struct{ Ledger []json.RawMessage }
	if err := json.Unmarshal(sample(t, "workers/agent/testdata/session-v1.json"), &stored); err != nil {
		t.Fatal(err)
	}
	found := map[api.EventType]int{}
	for _, in := range stored.Ledger {
		for _, event := range decode[message](in).events() {
			found[event.Type]++
		}
	}
	if found[api.EventText] == 0 || found[api.EventReasoning] == 0 {
		t.Error(found)
	}
}

func TestALaterFormatIsListedButNotRead(t *testing.T) {
	save(t, bytes.ReplaceAll(sampleLedger(t), []byte(`{"v":1,"seq"`), []byte(`{"v":2,"seq"`)))
	if all, err := Ledgers(""); err != nil || len(all) != 1 || all[0].Conversation {
		t.Errorf("%+v, %v", all, err)
	}
	if err := Export("one", "json", io.Discard); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Error(err)
	}
}

func TestNoResultEndsItsCodeBlock(t *testing.T) {
	if got := fenced("text", "a\n````\nb\n"); got != "\n`````text\na\n````\nb\n`````\n" {
		t.Error(got)
	}
}

func FuzzLedger(f *testing.F) {
	for line := range bytes.Lines(sampleLedger(f)) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, ledger []byte) {
		usageIn(ledger)
		all, _ := moments(bytes.NewReader(ledger))
		if text, _ := asMarkdown(Summary{}, all); text != show.Prose(text) {
			t.Errorf("%q is not safe to show", text)
		}
	})
}

func BenchmarkTail(b *testing.B) {
	whole := sampleLedger(b)
	save(b, bytes.Repeat(bytes.Replace(whole, []byte(`"sample\n"`), []byte(`"`+strings.Repeat(`a line\n`, 500)+`"`), 1), 1000))
	for b.Loop() {
		if _, err := Tail("one", 5); err != nil {
			b.Fatal(err)
		}
	}
}
