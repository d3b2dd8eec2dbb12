//go:build unix

package ports

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
)

func TestTheWorkersOwnPortsCannotBeDialled(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	port := fmt.Append(nil, listener.Addr().(*net.TCPAddr).Port)
	if err := dial(t.Context(), port, nil); err == nil || !strings.Contains(err.Error(), "own") {
		t.Error(err)
	}
}

const table = `  sl  local_address rem_address   st tx_queue rx_queue
   0: 0100007F:0BB8 00000000:0000 0A 00000000:00000000
   1: 00000000000000000000000001000000:1F90 00000000000000000000000000000000:0000 0A 00000000:00000000
   2: 0100007F:0050 0100007F:A000 01 00000000:00000000
`

func TestListening(t *testing.T) {
	if got := listening(strings.NewReader(table)); !slices.Equal(got, []uint16{3000, 8080}) {
		t.Error(got)
	}
}

func FuzzListening(f *testing.F) {
	f.Add(table)
	f.Fuzz(func(t *testing.T, text string) {
		if len(listening(strings.NewReader(text))) > strings.Count(text, "0A") {
			t.Error("more ports than listeners")
		}
	})
}
