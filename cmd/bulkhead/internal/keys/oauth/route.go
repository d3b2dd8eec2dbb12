// Package oauth signs in with PKCE: to OpenRouter, to any OpenID Connect issuer, and to MCP servers.
// It trusts the issuer that the user names, and nothing else that reaches its port.
package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// Route holds the settings proxy, no_proxy, ca_file and pins. They mean what they do for a model's requests.
type Route struct {
	Proxy, NoProxy, CA string
	// OnlyCA leaves out the system's certificates.
	OnlyCA bool
	Pins   map[string][]string

	// lookup and dial are the system's, unless a test sets both.
	lookup func(ctx context.Context, network, name string) ([]netip.Addr, error)
	dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// Client follows no redirect, since a request may carry a secret.
func (r Route) Client() (*http.Client, error) {
	config := &tls.Config{VerifyConnection: r.checkPins}
	if r.CA != "" {
		if config.RootCAs, _ = x509.SystemCertPool(); config.RootCAs == nil || r.OnlyCA {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM([]byte(r.CA)) {
			return nil, errors.New("bad ca_file: it has no PEM certificate")
		}
	}
	return &http.Client{
		Transport:     &http.Transport{Proxy: r.proxyFor, TLSClientConfig: config, ForceAttemptHTTP2: true, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       20 * time.Second,
	}, nil
}

func (r Route) proxyFor(request *http.Request) (*url.URL, error) {
	address := r.Proxy
	for _, name := range []string{request.URL.Scheme + "_proxy", "all_proxy"} {
		address = strings.TrimSpace(cmp.Or(address, os.Getenv(name), os.Getenv(strings.ToUpper(name))))
	}
	// Given an address that it cannot read, httpproxy would go direct. So it only says what is exempt.
	exempt := httpproxy.Config{HTTPProxy: "proxy", HTTPSProxy: "proxy", NoProxy: cmp.Or(r.NoProxy, os.Getenv("no_proxy")+","+os.Getenv("NO_PROXY"))}
	if via, err := exempt.ProxyFunc()(request.URL); via == nil || address == "" {
		return nil, err
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	proxy, err := url.Parse(address)
	if err != nil || proxy.Hostname() == "" {
		return nil, errors.New("the proxy's address cannot be read") // it may hold a password
	}
	return proxy, nil
}

func (r Route) checkPins(state tls.ConnectionState) error {
	for host, pins := range r.Pins {
		byAddress := state.ServerName == "" && state.PeerCertificates[0].VerifyHostname(host) == nil
		pinned := func(c *x509.Certificate) bool {
			sum := sha256.Sum256(c.RawSubjectPublicKeyInfo)
			return slices.Contains(pins, "sha256/"+base64.StdEncoding.EncodeToString(sum[:]))
		}
		if (byAddress || strings.EqualFold(state.ServerName, host)) && !slices.ContainsFunc(slices.Concat(state.VerifiedChains...), pinned) {
			return fmt.Errorf("pin mismatch for %s", host)
		}
	}
	return nil
}

// Guarded reports whether what is sent to an address is safe on the way: it has TLS, or stays on this machine.
func Guarded(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http" && loopback(u.Hostname()))
}

func loopback(host string) bool {
	ip, _ := netip.ParseAddr(host) // the zero address is not loopback
	return host == "localhost" || ip.IsLoopback()
}

// Fetch reads a JSON answer of at most 4 MiB.
func Fetch[T any](client *http.Client, request *http.Request) (value T, err error) {
	response, err := client.Do(request)
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return value, fmt.Errorf("%w\nIf your company has a certificate authority of its own, set ca_file.", err)
	} else if err != nil {
		return value, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return value, fmt.Errorf("%s answered %d %s", request.URL.Redacted(), response.StatusCode, http.StatusText(response.StatusCode))
	}
	if json.NewDecoder(io.LimitReader(response.Body, 4<<20)).Decode(&value) != nil {
		return value, fmt.Errorf("%s did not answer with the JSON that it should", request.URL.Redacted())
	}
	return value, nil
}
