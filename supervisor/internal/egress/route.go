package egress

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/sdk/hosts"
)

// Route is how connections leave this machine. The zero Route is direct, and trusts the system's roots.
type Route struct {
	// Proxy is a URL that ParseProxy accepts. Loopback and NoProxy's hosts do not use it.
	Proxy   vault.Secret
	NoProxy string
	// CA is PEM certificates to trust beside the system's, or with OnlyCA in their place.
	CA     []byte
	OnlyCA bool
	// Pins maps a host, in lower case, to pins of which its verified chain must have one.
	// A pin is "sha256/" and the base64 hash of a SubjectPublicKeyInfo.
	Pins map[string][]string
}

// proxyFor returns nil for a direct connection.
func (r Route) proxyFor(target *url.URL) (*url.URL, error) {
	if r.Proxy.Empty() {
		return nil, nil
	}
	// httpproxy only says whether the target is exempt: given an address that it cannot read, it would go direct.
	config := httpproxy.Config{HTTPProxy: "proxy", HTTPSProxy: "proxy", NoProxy: r.NoProxy}
	if via, err := config.ProxyFunc()(target); via == nil {
		return nil, err
	}
	proxy, err := hosts.ParseProxy(r.Proxy.Reveal())
	if err != nil {
		return nil, &api.Error{Message: r.Proxy.Source() + ": " + err.Error(), Usage: true}
	}
	return proxy, nil
}

// transport is slow if there is a CA, for it then loads the system's roots.
func (r Route) transport(proxy *url.URL) *http.Transport {
	config := &tls.Config{VerifyConnection: r.checkPins}
	if len(r.CA) > 0 {
		if config.RootCAs, _ = x509.SystemCertPool(); config.RootCAs == nil || r.OnlyCA {
			config.RootCAs = x509.NewCertPool()
		}
		config.RootCAs.AppendCertsFromPEM(r.CA)
	}
	return &http.Transport{
		Proxy: http.ProxyURL(proxy),
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, answer *http.Response) error {
			if answer.StatusCode != http.StatusOK {
				return proxyStatus(answer.StatusCode)
			}
			return nil
		},
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: 30 * time.Second,
		// A TLS config or dialer of one's own turns HTTP/2 off unless it is asked for.
		ForceAttemptHTTP2: true,
		// Without pings, every retry would go down the same dead connection.
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		IdleConnTimeout:        90 * time.Second,
		MaxIdleConnsPerHost:    maxRequests,
		MaxResponseHeaderBytes: 256 << 10,
		WriteBufferSize:        64 << 10,
		DisableCompression:     true,
	}
}

// checkPins runs after the usual verification, for every connection, tunnelled or not.
func (r Route) checkPins(state tls.ConnectionState) error {
	leaf := state.PeerCertificates[0]
	for host, pins := range r.Pins {
		// A connection to an IP address has no server name, but its certificate names the address.
		byAddress := state.ServerName == "" && leaf.VerifyHostname(host) == nil
		if !byAddress && !strings.EqualFold(state.ServerName, host) {
			continue
		}
		pinned := func(c *x509.Certificate) bool { return slices.Contains(pins, pinOf(c)) }
		if !slices.ContainsFunc(slices.Concat(state.VerifiedChains...), pinned) {
			return fmt.Errorf("pin mismatch: %s has the public key %s", host, pinOf(leaf))
		}
	}
	return nil
}

func pinOf(certificate *x509.Certificate) string {
	sum := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return "sha256/" + base64.StdEncoding.EncodeToString(sum[:])
}
