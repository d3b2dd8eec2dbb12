// Package inspecting is a company's proxy, for tests: it wants a password, ends
// TLS under a CA of its own, and tunnels to no port 80. Behind it are only the
// hosts that a test gives it, whose names need no DNS.
package inspecting

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"
)

// Password is what the proxy wants, from any user.
const Password = "made-up-pr@xy-7c41e9"

// Proxy runs until its test ends.
type Proxy struct {
	// URL is its address with the password, for HTTPS_PROXY and HTTP_PROXY.
	URL string
	// CA is the PEM certificate that its clients must trust, for ca_file.
	CA string

	authority *x509.Certificate
	key       *ecdsa.PrivateKey
	tunnels   tunnels

	mu    sync.Mutex
	hosts map[string]http.Handler
	seen  []string
}

// Start starts a proxy on loopback.
func Start(t testing.TB) *Proxy {
	t.Helper()
	p := &Proxy{hosts: map[string]http.Handler{}, tunnels: tunnels{make(chan net.Conn), t.Context().Done()}}
	if err := p.makeAuthority(); err != nil {
		t.Fatal(err)
	}
	inner := &http.Server{Handler: http.HandlerFunc(p.pass), ErrorLog: log.New(io.Discard, "", 0), ReadHeaderTimeout: time.Minute}
	go func() { _ = inner.Serve(p.tunnels) }()
	outer := httptest.NewServer(http.HandlerFunc(p.serve))
	t.Cleanup(func() {
		outer.Close()
		_ = inner.Close()
	})
	p.URL = (&url.URL{Scheme: "http", User: url.UserPassword("staff", Password), Host: outer.Listener.Addr().String()}).String()
	return p
}

// Env names the proxy in an environment.
func (p *Proxy) Env() []string { return []string{"HTTPS_PROXY=" + p.URL, "HTTP_PROXY=" + p.URL} }

// Handle puts a host behind the proxy, for http and https on every port.
func (p *Proxy) Handle(name string, handler http.Handler) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hosts[name] = handler
}

// Seen lists the requests that passed, each as "METHOD URL".
func (p *Proxy) Seen() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.seen)
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	login := http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}
	switch _, password, _ := login.BasicAuth(); {
	case password != Password:
		w.Header().Set("Proxy-Authenticate", `Basic realm="company"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
	case r.Method != http.MethodConnect:
		r.Header.Del("Proxy-Authorization")
		p.pass(w, r)
	case r.URL.Port() == "80":
		w.WriteHeader(http.StatusForbidden)
	default:
		p.inspect(w, r.URL.Hostname())
	}
}

func (p *Proxy) inspect(w http.ResponseWriter, name string) {
	leaf, err := p.issue(name)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
	select {
	case p.tunnels.conns <- tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{leaf}}):
	case <-p.tunnels.ended:
		_ = conn.Close()
	}
}

func (p *Proxy) pass(w http.ResponseWriter, r *http.Request) {
	whole := *r.URL
	if whole.Host = r.Host; r.TLS != nil {
		whole.Scheme = "https"
	}
	p.mu.Lock()
	handler := p.hosts[whole.Hostname()]
	p.seen = append(p.seen, r.Method+" "+whole.String())
	p.mu.Unlock()
	if handler == nil {
		http.Error(w, "no such host", http.StatusBadGateway)
		return
	}
	handler.ServeHTTP(w, r)
}

func template(name string) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: now.Add(-time.Hour), NotAfter: now.Add(24 * time.Hour), BasicConstraintsValid: true}
}

func (p *Proxy) makeAuthority() (err error) {
	if p.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return err
	}
	own := template("Inspecting proxy CA")
	own.IsCA, own.KeyUsage = true, x509.KeyUsageCertSign|x509.KeyUsageCRLSign
	der, err := x509.CreateCertificate(rand.Reader, own, own, p.key.Public(), p.key)
	if err != nil {
		return err
	}
	p.CA = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	p.authority, err = x509.ParseCertificate(der)
	return err
}

func (p *Proxy) issue(name string) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf := template(name)
	leaf.KeyUsage, leaf.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	if address := net.ParseIP(name); address != nil {
		leaf.IPAddresses = []net.IP{address}
	} else {
		leaf.DNSNames = []string{name}
	}
	der, err := x509.CreateCertificate(rand.Reader, leaf, p.authority, key.Public(), p.key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// tunnels is a listener whose connections are the tunnels that were opened.
type tunnels struct {
	conns chan net.Conn
	ended <-chan struct{}
}

func (l tunnels) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.ended:
		return nil, net.ErrClosed
	}
}

func (tunnels) Addr() net.Addr { return &net.TCPAddr{} }

func (tunnels) Close() error { return nil }
