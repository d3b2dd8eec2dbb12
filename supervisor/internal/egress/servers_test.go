package egress

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/yamux"

	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/sdk/trouble"
	"bulkhead/workers/sdk/wire"
)

const (
	testKey   = "sk-made-up-0123456789"
	plainBody = `{"model":"m","messages":[{"role":"user","content":"hi"}]}`
	chatURL   = "http://" + wire.GatewayHost + "/chat/completions"
	// Only the tests' proxies know this name, so nothing looks it up.
	proxiedHost = "model.test"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// provider is a model's server on loopback.
type provider struct {
	*httptest.Server
	ca                    []byte
	caPin, leafPin        string
	requests, connections atomic.Int64
}

func newProvider(t testing.TB, secure bool, handler http.HandlerFunc) *provider {
	p := new(provider)
	p.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.requests.Add(1)
		handler(w, r)
	}))
	p.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug)
	p.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			p.connections.Add(1)
		}
	}
	t.Cleanup(p.Close)
	if !secure {
		p.Start()
		return p
	}
	caPublic, caKey, _ := ed25519.GenerateKey(nil)
	public, key, _ := ed25519.GenerateKey(nil)
	ca := &x509.Certificate{Subject: pkix.Name{CommonName: "test CA"}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	ca = must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, ca, ca, caPublic, caKey))))
	leaf := &x509.Certificate{NotAfter: ca.NotAfter, DNSNames: []string{proxiedHost}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	leaf = must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, leaf, ca, public, caKey))))
	p.ca, p.caPin, p.leafPin = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Raw}), pinOf(ca), pinOf(leaf)
	p.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{leaf.Raw}, PrivateKey: key}}, NextProtos: []string{"h2", "http/1.1"}}
	p.EnableHTTP2 = true
	p.StartTLS()
	return p
}

func sayProtocol(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Proto) }

func endpointAt(address string) Endpoint {
	return Endpoint{URL: *must(url.Parse(address)), Key: vault.NewSecret(testKey, "MY_KEY"), AuthHeader: "Authorization"}
}

// agent is the far end of a yamux session with a gateway.
type agent struct {
	*http.Client
	gateway *Gateway
	session *yamux.Session
	served  chan struct{}
}

func newAgent(t testing.TB, endpoint Endpoint) agent {
	gateway := must(NewGateway(endpoint, wire.Model{Protocol: wire.ChatCompletions, ID: "m"}, new(vault.Vault), slog.New(slog.DiscardHandler)))
	gateway.Allow(1 << 30)
	return connect(t, gateway)
}

func connect(t testing.TB, gateway *Gateway) agent {
	near, far := net.Pipe()
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	a := agent{gateway: gateway, session: must(yamux.Server(far, config)), served: make(chan struct{})}
	go func() {
		Serve(must(yamux.Client(near, config)), gateway.log, gateway.ServeHTTP)
		close(a.served)
	}()
	t.Cleanup(func() { a.session.Close() })
	a.Client = &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return a.session.Open() }}}
	return a
}

type answer struct {
	status     int
	kind, body string
	header     http.Header
}

func (a agent) do(t testing.TB, request *http.Request) answer {
	t.Helper()
	response, err := a.Transport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body := must(io.ReadAll(response.Body))
	got := answer{response.StatusCode, response.Header.Get(wire.GatewayHeader), string(body), response.Header}
	// A failure is worded as the agent does it.
	if rejection := trouble.Rejection(response, body); rejection != "" {
		got.kind, got.body = wire.GatewayFatal, rejection
	} else if remedy := trouble.Remedy(got.body); got.kind == wire.GatewayUnreachable && remedy != "" {
		got.kind, got.body = wire.GatewayFatal, got.body+remedy
	}
	return got
}

func post(body string) *http.Request {
	return must(http.NewRequest(http.MethodPost, chatURL, strings.NewReader(body)))
}

// want checks who wrote the answer ("" for the provider) and what it says.
func (a answer) want(t testing.TB, kind string, parts ...string) {
	t.Helper()
	if a.kind != kind || strings.Contains(a.body, testKey) {
		t.Fatalf("got %d %q %q, want kind %q and no key", a.status, a.kind, a.body, kind)
	}
	for _, part := range parts {
		if !strings.Contains(a.body, part) {
			t.Fatalf("%q lacks %q", a.body, part)
		}
	}
}

// listen serves each connection to a new loopback port, and returns its address.
func listen(t *testing.T, serve func(net.Conn)) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func (p *provider) tunnel(conn net.Conn) {
	defer conn.Close()
	if to, err := net.Dial("tcp", p.Listener.Addr().String()); err == nil {
		defer to.Close()
		go func() { _, _ = io.Copy(to, conn) }()
		_, _ = io.Copy(conn, to)
	}
}

// httpProxy leads only to the provider, for the given login.
func (p *provider) httpProxy(t *testing.T, user, password string) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte(user+":"+password)):
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.URL.Hostname() != proxiedHost:
			w.WriteHeader(http.StatusForbidden)
		case r.Method != http.MethodConnect:
			p.Config.Handler.ServeHTTP(w, r)
		default:
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
			p.tunnel(conn)
		}
	}))
	t.Cleanup(proxy.Close)
	return proxy.Listener.Addr().String()
}

// socksProxy is the same in SOCKS5 (RFC 1928 and 1929).
func (p *provider) socksProxy(t *testing.T, user, password string) string {
	return listen(t, func(conn net.Conn) {
		read := func(n byte) string {
			b := make([]byte, n)
			_, _ = io.ReadFull(conn, b)
			return string(b)
		}
		counted := func() string { return read(read(1)[0]) }
		if read(1); !strings.Contains(counted(), "\x02") {
			fmt.Fprint(conn, "\x05\xff")
			return
		}
		fmt.Fprint(conn, "\x05\x02")
		if read(1); counted()+":"+counted() != user+":"+password {
			fmt.Fprint(conn, "\x01\x01")
			return
		}
		fmt.Fprint(conn, "\x01\x00")
		if read(4) == "\x05\x01\x00\x03" && counted() == proxiedHost {
			read(2)
			fmt.Fprint(conn, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
			p.tunnel(conn)
		}
	})
}
