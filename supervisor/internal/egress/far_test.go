package egress

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"testing"

	"bulkhead/supervisor/internal/vault"
)

// Nothing here connects: the resolver and both dialers are the test's.
func TestOnlyItsRuleSendsAHostToTheRemotesSide(t *testing.T) {
	for _, c := range []struct {
		line, credential, way string
		status                int
	}{
		{"CONNECT mirror.test:443", "", "far mirror.test:443", http.StatusBadGateway},
		{"GET http://mirror.test/x", "", "far mirror.test:80", http.StatusBadGateway},
		{"CONNECT other.test:443", "", "lookup;near 203.0.113.9:443", http.StatusBadGateway},
		{"GET https://mirror.test/x", "https://mirror.test/", "far mirror.test:443", http.StatusBadGateway},
		{"GET http://mirror.test/x", "http://mirror.test/", "", http.StatusForbidden},
		{"GET http://other.test/x", "http://other.test/", "lookup;near 203.0.113.9:80", http.StatusBadGateway},
	} {
		var way string
		secrets := new(vault.Vault)
		p := NewProxy(Route{}, Route{}, secrets)
		p.Far = judgeOf("mirror.test").rules
		p.Lookup = func(context.Context, string, string) ([]netip.Addr, error) {
			way += "lookup;"
			return []netip.Addr{netip.MustParseAddr("203.0.113.9")}, nil
		}
		p.Dial = func(_ context.Context, _, address string) (net.Conn, error) {
			way += "near " + address
			return nil, errors.New("not dialled")
		}
		p.DialFar = func(_ context.Context, address string) (net.Conn, error) {
			way += "far " + address
			return nil, errors.New("not dialled")
		}
		var credentials []Credential
		if c.credential != "" {
			credentials = append(credentials, NewCredential("mirror", must(url.Parse(c.credential)), "X-Token", "", "", vault.NewSecret("made-up-token", "T"), secrets))
		}
		if got := serveLine(p, c.line, judgeOf("mirror.test other.test"), credentials...); got.Code != c.status || way != c.way {
			t.Errorf("%s with %q: %d by %q, want %d by %q", c.line, c.credential, got.Code, way, c.status, c.way)
		}
	}
}
