package ledger

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const id ID = "one"

func keep(body []byte) []byte { return body }
func ignore(Record) error     { return nil }

func note(text string) Entry {
	body, _ := Marshal(text)
	return Entry{Author: User, Kind: "note", Body: body}
}

// keyed makes a store that has a key.
func keyed(t testing.TB) Store {
	t.Helper()
	store := Store(filepath.Join(t.TempDir(), "sessions"))
	key := `{"v":1,"since":"2026-01-01T00:00:00Z","seed":"` + strings.Repeat("B", 42) + `A="}`
	if err := errors.Join(os.MkdirAll(filepath.Dir(store.KeyFile()), 0o700), os.WriteFile(store.KeyFile(), []byte(key), 0o600)); err != nil {
		t.Fatal(err)
	}
	return store
}

// written makes a ledger of n records, and returns its bytes.
func written(t *testing.T, n int) (Store, []byte) {
	t.Helper()
	store := keyed(t)
	l, _, err := store.Open(id, 0, keep, ignore)
	if err != nil {
		t.Fatal(err)
	}
	for i := range n {
		if err := l.Append(note(fmt.Sprintf("<é %d>\n", i+1))); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(l.Sync(), l.Close()); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(store.Path(id))
	if err != nil {
		t.Fatal(err)
	}
	return store, data
}

func firstBad(data []byte) int {
	_, err := Scan(bytes.NewReader(data), ignore)
	if damage, ok := errors.AsType[*Damage](err); ok {
		return damage.Record
	}
	return 0
}

func TestAnyChangedByteNamesItsRecord(t *testing.T) {
	_, data := written(t, 4)
	if bad := firstBad(data); bad != 0 {
		t.Fatalf("control: record %d is bad", bad)
	}
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.IntRange(0, len(data)-2).Draw(t, "at")
		changed := bytes.Clone(data)
		changed[at] ^= rapid.ByteRange(1, 255).Draw(t, "bits")
		if got, want := firstBad(changed), 1+bytes.Count(data[:at], []byte("\n")); got != want {
			t.Fatalf("record %d was named, not %d", got, want)
		}
	})
}

func TestRemovedMovedAndForeignRecordsAreFound(t *testing.T) {
	_, data := written(t, 4)
	_, other := written(t, 4)
	l, foreign := bytes.SplitAfter(data, []byte("\n")), bytes.SplitAfter(other, []byte("\n"))
	for name, c := range map[string]struct {
		data []byte
		bad  int
	}{
		"removed":  {slices.Concat(l[0], l[2], l[3]), 2},
		"beheaded": {slices.Concat(l[1], l[2]), 1},
		"swapped":  {slices.Concat(l[0], l[1], l[3], l[2]), 3},
		"doubled":  {slices.Concat(l[0], l[0]), 2},
		"foreign":  {slices.Concat(l[0], foreign[1]), 2},
		"crlf":     {bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")), 0},
	} {
		if got := firstBad(c.data); got != c.bad {
			t.Errorf("%s: record %d was named, not %d", name, got, c.bad)
		}
	}
}

func TestALedgerCutAnywhereResumesWithEveryWholeRecord(t *testing.T) {
	store, data := written(t, 2)
	for cut := range len(data) + 1 {
		if err := os.WriteFile(store.Path(id), data[:cut], 0o600); err != nil {
			t.Fatal(err)
		}
		// A record that lacks only its newline is whole.
		whole := bytes.Count(data[:min(cut+1, len(data))], []byte("\n"))
		seen := 0
		l, setAside, err := store.Open(id, 0, keep, func(Record) error { seen++; return nil })
		if err != nil || seen != whole {
			t.Fatalf("cut at %d: %d records, not %d: %v", cut, seen, whole, err)
		}
		if setAside != "" {
			if torn, _ := os.ReadFile(setAside); !bytes.Equal(torn, data[bytes.LastIndexByte(data[:cut], '\n')+1:cut]) {
				t.Fatalf("cut at %d: %q was set aside", cut, torn)
			}
		} else if cut > 0 && data[cut-1] != '\n' && data[cut] != '\n' {
			t.Fatalf("cut at %d: half a record was dropped in silence", cut)
		}
		if err := errors.Join(l.Append(note("next")), l.Close()); err != nil {
			t.Fatal(err)
		}
		if n, err := Read(store.Path(id), ignore); n != whole+1 || err != nil {
			t.Fatalf("cut at %d: afterwards %d records, %v", cut, n, err)
		}
	}
}

func TestADamagedLedgerIsLeftAlone(t *testing.T) {
	for want, damage := range map[string][2]string{"record 2 is bad": {"é 2", "é 7"}, "format version 2": {`{"v":1`, `{"v":2`}} {
		store, data := written(t, 3)
		data = bytes.Replace(data, []byte(damage[0]), []byte(damage[1]), 1)
		if err := os.WriteFile(store.Path(id), data, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, _, err := store.Open(id, 0, keep, ignore); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if after, _ := os.ReadFile(store.Path(id)); !bytes.Equal(after, data) {
			t.Error("the file changed")
		}
	}
}

func TestOneWriterAtATime(t *testing.T) {
	t.Parallel()
	store, _ := written(t, 1)
	first, _, err := store.Open(id, 0, keep, ignore)
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := store.Open(id, 0, keep, ignore); err == nil || !strings.Contains(err.Error(), "another Bulkhead") {
		t.Errorf("a second writer got %v", err)
	}
	first.Close()
	second, _, err := store.Open(id, 0, keep, ignore)
	if err != nil {
		t.Fatalf("control: %v", err)
	}
	second.Close()
}

func TestAnIDIsNeverAPath(t *testing.T) {
	store, _ := written(t, 1)
	if !store.Has(id) {
		t.Error("control: the session is not there")
	}
	for _, other := range []ID{"", ".", "two", "one/../one", ID("../" + filepath.Base(string(store)) + "/one")} {
		if store.Has(other) {
			t.Errorf("%q names a session", other)
		}
	}
}

func FuzzScan(f *testing.F) {
	line, _, _ := Record{Version: Version, Seq: 1, Entry: note("seed")}.seal(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	f.Add(line)
	f.Add([]byte("{\"v\":1}\n\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		at, err := Scan(bytes.NewReader(data), ignore)
		if err == nil && at.size != int64(len(data)) {
			t.Fatalf("%d of %d bytes were read, with no error", at.size, len(data))
		}
		if again, err := Scan(bytes.NewReader(data[:at.size]), ignore); err != nil || again != at {
			t.Fatalf("the good part does not verify: %v", err)
		}
	})
}
