package saved

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"bulkhead/supervisor/api"
)

const sample Store = "testdata/state-v1/sessions"

func sampleID(t testing.TB) string {
	ids, err := sample.List(time.Time{})
	if err != nil || len(ids) != 1 {
		t.Fatal(ids, err)
	}
	return ids[0]
}

func TestAStoredKeyVerifiesItsStoredLedger(t *testing.T) {
	if got := sample.Verify(sampleID(t)); got.Problem != "" || got.SignedFrom != 1 || got.Records < 5 {
		t.Errorf("%+v", got)
	}
}

func TestOnlyASessionThatVerifiesIsForked(t *testing.T) {
	id, state := sampleID(t), t.TempDir()
	if err := os.CopyFS(state, os.DirFS(filepath.Dir(string(sample)))); err != nil {
		t.Fatal(err)
	}
	store := Store(filepath.Join(state, "sessions"))
	whole, _ := os.ReadFile(store.Path(id))
	last := bytes.LastIndexByte(whole[:len(whole)-1], '\n') + 1
	edited := bytes.Replace(whole[last:bytes.LastIndex(whole, []byte(`,"hash":`))], []byte("ended"), []byte("other"), 1)
	for ledger, refused := range map[string]bool{
		string(whole): false, string(whole[:len(whole)-9]): false,
		fmt.Sprintf("%s%s,\"hash\":\"%x\"}\n", whole[:last], edited, sha256.Sum256(edited)): true,
	} {
		if err := os.WriteFile(store.Path(id), []byte(ledger), 0o600); err != nil {
			t.Fatal(err)
		}
		if which, _ := store.Resolve(api.Open{Resume: id, Fork: true}, "/project"); strings.Contains(which.Fault, "changed after it was signed") != refused || !refused && which.Fault != "" {
			t.Errorf("refused is not %t: %q", refused, which.Fault)
		}
	}
}

func TestOfKeysMadeAtOnceOneIsKept(t *testing.T) {
	store := Store(filepath.Join(t.TempDir(), "sessions"))
	keys := make([]ed25519.PublicKey, 8)
	var making sync.WaitGroup
	for i := range keys {
		making.Go(func() {
			if err := store.MakeKey(); err != nil {
				t.Error(err)
			}
			keys[i], _ = store.PublicKey()
		})
	}
	making.Wait()
	for _, key := range keys {
		if key == nil || !key.Equal(keys[0]) {
			t.Fatalf("got %x and %x", key, keys[0])
		}
	}
	if left, _ := os.ReadDir(filepath.Join(string(store), "..", "audit")); len(left) != 1 {
		t.Errorf("left: %v", left)
	}
}

// bare leaves out what a copy may gain on its way.
func bare(ledger []byte) []byte {
	return bytes.Join(bytes.Fields(bytes.TrimPrefix(ledger, []byte(byteOrderMark))), nil)
}

func TestOnlyEmptyLinesAreLeftOutOfACopy(t *testing.T) {
	long := strings.Repeat("x", 16) + strings.Repeat(" ", 16) + "\n"
	got, err := io.ReadAll(&filledLines{from: bufio.NewReaderSize(strings.NewReader("\n \r\n"+long+"\n"+long+"end"), 16)})
	if err != nil || string(got) != long+long+"end" {
		t.Errorf("%q, %v", got, err)
	}
}

// FuzzEvidence holds that nothing but the sample's own records verifies under its key.
func FuzzEvidence(f *testing.F) {
	whole, _ := os.ReadFile(sample.Path(sampleID(f)))
	key, _ := sample.PublicKey()
	f.Add(whole, EncodeKey(key), sample.Verify(sampleID(f)).Head.String())
	f.Add(whole, base64.StdEncoding.AppendEncode(nil, key), "")
	file := filepath.Join(f.TempDir(), "ledger.jsonl")
	f.Fuzz(func(t *testing.T, ledger, keys []byte, head string) {
		if parsed, err := ParseKeys(keys); err == nil && len(parsed[0]) != ed25519.PublicKeySize {
			t.Errorf("a key of %d bytes", len(parsed[0]))
		}
		against := Evidence{Keys: []ed25519.PublicKey{key}}
		against.Head, _ = ParseHead(head)
		if err := os.WriteFile(file, ledger, 0o600); err != nil {
			t.Fatal(err)
		}
		if got := sample.CheckFile(file, against); got.Problem == "" && !bytes.HasPrefix(bare(whole), bare(ledger)) {
			t.Errorf("it verifies: %+v", got)
		}
	})
}
