package egress

import (
	"net"
	"net/url"
	"strings"
	"testing"

	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/sdk/wire"
)

func TestEveryRouteKeepsHTTP2AndChecksCAAndPins(t *testing.T) {
	p, other := newProvider(t, true, sayProtocol), newProvider(t, true, sayProtocol)
	for name, proxy := range map[string]string{
		"direct":     "",
		"http proxy": "http://ann:p%40ss@" + p.httpProxy(t, "ann", "p@ss"),
		"socks":      "socks5://ann:p%40ss@" + p.socksProxy(t, "ann", "p@ss"),
	} {
		t.Run(name, func(t *testing.T) {
			endpoint := endpointAt(p.URL)
			if proxy != "" {
				endpoint = endpointAt("https://" + proxiedHost)
			}
			host := endpoint.URL.Hostname()
			ask := func(ca []byte, pins map[string][]string) answer {
				endpoint.Route = Route{Proxy: vault.NewSecret(proxy, "HTTPS_PROXY"), CA: ca, Pins: pins}
				return newAgent(t, endpoint).do(t, post(plainBody))
			}
			ask(p.ca, nil).want(t, "", "HTTP/2.0")
			ask(p.ca, map[string][]string{host: {other.leafPin, p.leafPin}}).want(t, "", "HTTP/2.0")
			ask(p.ca, map[string][]string{host: {p.caPin}}).want(t, "", "HTTP/2.0")
			ask(p.ca, map[string][]string{"elsewhere.test": {other.leafPin}}).want(t, "", "HTTP/2.0")

			before := p.requests.Load()
			ask(nil, nil).want(t, wire.GatewayFatal, "unknown issuer", "ca_file")
			ask(other.ca, map[string][]string{host: {p.leafPin}}).want(t, wire.GatewayFatal, "unknown issuer")
			ask(p.ca, map[string][]string{host: {other.leafPin}}).want(t, wire.GatewayFatal, "pin mismatch", "pins", p.leafPin)
			ask(p.ca, map[string][]string{host: {}}).want(t, wire.GatewayFatal, "pin mismatch")
			if p.requests.Load() != before {
				t.Fatal("the key was sent to a server that failed its checks")
			}
		})
	}
}

func TestProxyLoginFailuresAreNamed(t *testing.T) {
	p := newProvider(t, false, sayProtocol)
	web, socks := p.httpProxy(t, "ann", "right"), p.socksProxy(t, "ann", "right")
	for _, c := range []struct{ url, proxy, kind, want string }{
		{"http://model.test", "ann:right@" + web, "", "HTTP/1.1"},
		{"http://model.test", "socks5h://ann:right@" + socks, "", "HTTP/1.1"},
		{"http://model.test", "http://ann:mistaken@" + web, wire.GatewayFatal, "407"},
		{"https://model.test", "http://ann:mistaken@" + web, wire.GatewayFatal, "407"},
		{"https://model.test", web, wire.GatewayFatal, "(from HTTPS_PROXY)"},
		{"https://other.test", "ann:right@" + web, wire.GatewayFatal, "NO_PROXY"},
		{"https://model.test", "socks5://ann:mistaken@" + socks, wire.GatewayFatal, "SOCKS login failed"},
		{"https://model.test", "socks5://" + socks, wire.GatewayFatal, "SOCKS login failed"},
	} {
		endpoint := endpointAt(c.url)
		endpoint.Route.Proxy = vault.NewSecret(c.proxy, "HTTPS_PROXY")
		got := newAgent(t, endpoint).do(t, post(plainBody))
		if got.want(t, c.kind, c.want); strings.Contains(got.body, "mistaken") {
			t.Errorf("the password is in %q", got.body)
		}
	}
}

func TestOtherConnectionFailures(t *testing.T) {
	hangsUp := listen(t, func(net.Conn) {})
	newAgent(t, endpointAt("http://"+hangsUp)).do(t, post(plainBody)).want(t, wire.GatewayUnreachable, hangsUp)
	plain := newProvider(t, false, sayProtocol).Listener.Addr().String()
	newAgent(t, endpointAt("https://"+plain)).do(t, post(plainBody)).want(t, wire.GatewayFatal, "does not speak TLS")
	secure := newProvider(t, true, sayProtocol)
	misnamed := endpointAt(strings.Replace(secure.URL, "127.0.0.1", "localhost", 1))
	misnamed.Route.CA = secure.ca
	newAgent(t, misnamed).do(t, post(plainBody)).want(t, wire.GatewayFatal, "this machine's clock")
}

func TestProxyChoice(t *testing.T) {
	route := Route{Proxy: vault.NewSecret("proxy.test:3128", "proxy"), NoProxy: ",.corp.test"}
	for address, proxied := range map[string]bool{"https://model.test": true, "https://llm.corp.test": false, "http://localhost:1": false} {
		if proxy := must(route.proxyFor(must(url.Parse(address)))); (proxy != nil) != proxied {
			t.Errorf("%s goes by %v", address, proxy)
		}
	}
	for _, bad := range []string{"http://ann:hunter2#x@proxy.test", "http://ann:12/hunter2@proxy.test", "ftp://ann:hunter2@proxy.test", "http://"} {
		route := Route{Proxy: vault.NewSecret(bad, "ALL_PROXY")}
		if _, err := route.proxyFor(must(url.Parse("http://localhost:1"))); err != nil {
			t.Errorf("a proxy that is not used stops a local model: %v", err)
		}
		_, err := route.proxyFor(must(url.Parse("https://model.test")))
		if err == nil || !strings.Contains(err.Error(), "ALL_PROXY") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}

func TestPlainHTTPWarning(t *testing.T) {
	for address, warns := range map[string]bool{
		"http://llm.test": true, "http://localhost.test": true, "https://llm.test": false, "http://localhost:1": false, "http://127.0.0.2": false, "http://[::1]:1": false,
	} {
		if got := endpointAt(address).Warnings(); (len(got) > 0) != warns {
			t.Errorf("%s: got %q", address, got)
		}
	}
}
