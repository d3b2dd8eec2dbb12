package oauth

import (
	"context"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Every connection here goes to one server of the test's, whatever address it is for.
func TestAServerCannotPointASignInAtAPrivateAddress(t *testing.T) {
	for _, name := range []string{"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"} {
		t.Setenv(name, "")
	}
	const public, private, reserved = "203.0.113.7", "10.1.2.3", "169.254.7.7"
	for _, c := range []struct{ server, issuer, named, want string }{
		{public, public, "", ""},
		{public, private, "", "it is a private address"},
		{public, "127.0.0.9", "", "it is a loopback address"},
		{public, private, "https://login.example.com", ""},
		{private, private, "", ""},
		{private, reserved, "https://login.example.com", "it is a link-local or reserved address"},
	} {
		site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"resource": "https://example.com/mcp", "authorization_servers": ["https://login.example.com"],
				"issuer": "https://login.example.com", "token_endpoint": "https://login.example.com/token", "access_token": "given"}`)
		}))
		defer site.Close()
		var mu sync.Mutex
		var dialled []string
		route := Route{
			CA: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw})),
			lookup: func(_ context.Context, _, name string) ([]netip.Addr, error) {
				return []netip.Addr{netip.MustParseAddr(map[string]string{"example.com": c.server, "login.example.com": c.issuer}[name])}, nil
			},
			dial: func(ctx context.Context, network, address string) (net.Conn, error) {
				mu.Lock()
				defer mu.Unlock()
				dialled = append(dialled, address)
				return new(net.Dialer).DialContext(ctx, network, site.Listener.Addr().String())
			},
		}
		server := Server{URL: "https://example.com/mcp", Issuer: Issuer{URL: c.named, ClientID: "c"}, ClientSecret: "s", Unattended: true}
		grant, err := Session{Route: route}.SignInTo(t.Context(), server)
		if reached := slices.Contains(dialled, c.issuer+":443"); c.want == "" && (grant.Access != "given" || !reached) || c.want != "" && (reached || !strings.Contains(fmt.Sprint(err), c.want)) {
			t.Errorf("%+v: %v, having dialled %q", c, err, dialled)
		}
		if c.want == "" {
			c.issuer = "127.0.0.9"
			if _, err := grant.Renew(t.Context(), route); (c.named == "") != strings.Contains(fmt.Sprint(err), "loopback") {
				t.Errorf("%+v: renewing after the name has moved: %v", c, err)
			}
		}
	}
}
