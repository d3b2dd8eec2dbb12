//go:build unix

package history

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAFIFOForALedgerIsNamedAndNotWaitedFor(t *testing.T) {
	save(t, sampleLedger(t))
	store, err := storeDir()
	if err := errors.Join(err, os.Mkdir(filepath.Join(store, "fifo"), 0o700), syscall.Mkfifo(filepath.Join(store, "fifo", ledgerFile), 0o600)); err != nil {
		t.Fatal(err)
	}
	all, err := Ledgers("")
	if err != nil || len(all) != 2 {
		t.Fatal(all, err)
	}
	for _, s := range all {
		if want := map[string]string{"fifo": "it is not a regular file"}[s.ID]; s.Problem != want {
			t.Errorf("%s: %q, want %q", s.ID, s.Problem, want)
		}
	}
}
