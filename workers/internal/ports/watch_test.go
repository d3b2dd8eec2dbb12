package ports

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestTheTablesAreReadOnlyIfACommandHasASocket(t *testing.T) {
	dir, w := t.TempDir(), &Watcher{}
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("tcp", "heading\n0: 0100007F:0438 00000000:0000 0A\n1: 0100007F:1F90 00000000:0000 0A\n")
	for sockets, want := range [][]uint16{nil, {8080}} {
		write("sockstat", fmt.Sprintf("sockets: used 9\nTCP: inuse %d orphan 0\n", sockets+1))
		if got := w.fresh(dir, func() []uint16 { return []uint16{1080} }); !slices.Equal(got, want) {
			t.Errorf("with %d sockets beside the worker's: got %v, want %v", sockets, got, want)
		}
	}
}
