//go:build unix

package forward

import (
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"bulkhead/sandbox"
	"bulkhead/workers/sdk/wire"
)

func TestTheListenerThatABackendOpensIsServedAndNeedsTheToken(t *testing.T) {
	opened, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	raw, _ := opened.SyscallConn()
	_ = raw.Control(func(fd uintptr) {
		given, _ := syscall.Dup(int(fd))
		t.Setenv(sandbox.ProxyVariable, strconv.Itoa(given))
	})
	listener, err := listen()
	if err != nil || os.Getenv(sandbox.ProxyVariable) != "" {
		t.Fatalf("%v, and commands would see %q", err, os.Getenv(sandbox.ProxyVariable))
	}
	defer listener.Close()
	s, _ := newServer(supervisor(t), wire.Forwarding{Shared: true})
	go s.accept(listener, s.serve)
	for token, served := range map[string]bool{s.token: true, "another": false} {
		proxy := &url.URL{Scheme: "http", Host: opened.Addr().String(), User: url.UserPassword("bulkhead", token)}
		if got := get(&http.Transport{Proxy: http.ProxyURL(proxy)}, "http://allowed.test/page"); strings.HasSuffix(got, "/page") != served {
			t.Errorf("with %s: %q", token, got)
		}
	}
}
