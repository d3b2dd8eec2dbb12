package egress

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/sdk/wire"
)

// failure is an answer that the gateway writes itself.
type failure struct {
	status int
	// kind is a value of wire.GatewayHeader.
	kind string
	text string
}

func fatal(status int, format string, args ...any) *failure {
	return &failure{status, wire.GatewayFatal, fmt.Sprintf(format, args...)}
}

// proxyStatus is a proxy's refusal to connect.
type proxyStatus int

func (s proxyStatus) Error() string {
	return fmt.Sprintf("the proxy answered %d %s", int(s), http.StatusText(int(s)))
}

type pinError struct{ host, seen string }

func (e *pinError) Error() string {
	return fmt.Sprintf("pin mismatch: %s has the public key %s", e.host, e.seen)
}

func (g *Gateway) unreachable(err error) *failure {
	return unreachable(g.endpoint.URL.Host, g.proxy, g.endpoint.Route, err)
}

// unreachable names why a request got no answer, and the setting that mends it.
func unreachable(where string, proxy *url.URL, route Route, err error) *failure {
	if proxy != nil {
		where += fmt.Sprintf(" through the proxy %s (from %s)", proxy.Host, route.Proxy.Source())
	}
	f := fatal(http.StatusBadGateway, "cannot reach %s: %v", where, err)
	const login = "\nPut the right user and password in the proxy's address: USER:PASSWORD@HOST:PORT."
	var network *net.OpError
	switch {
	case is[x509.UnknownAuthorityError](err), is[x509.SystemRootsError](err):
		f.text += "\nThe certificate has an unknown issuer. If that is your company's own CA, set ca_file to its PEM file."
	case is[*tls.CertificateVerificationError](err):
		f.text += "\nCheck base_url, ca_file and this machine's clock."
	case is[*pinError](err):
		f.text += "\nNo key in its chain is listed under pins. Add this one only if you know that the host changed its key."
	case is[tls.RecordHeaderError](err):
		f.text += "\nIt does not speak TLS. Check the scheme and port of base_url, and of any proxy."
	case errors.Is(err, proxyStatus(http.StatusProxyAuthRequired)):
		f.text += login
	case errors.Is(err, proxyStatus(http.StatusForbidden)):
		f.text += "\nHave the proxy allow this host, or list the host in NO_PROXY."
	// net/http has no error type for a SOCKS login.
	case errors.As(err, &network) && strings.HasPrefix(network.Op, "socks") &&
		(strings.Contains(network.Err.Error(), "authentication") || strings.Contains(network.Err.Error(), "password")):
		f.text += "\nThe SOCKS login failed." + login
	default:
		f.kind = wire.GatewayTransient
	}
	return f
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// rejected returns the failure, if any, that an error answer amounts to. Its body is already redacted.
func (g *Gateway) rejected(answer *http.Response, body []byte, key vault.Secret) *failure {
	status, host := answer.StatusCode, g.endpoint.URL.Host
	// Gemini answers a bad key with 400.
	badKey := status == http.StatusBadRequest && (bytes.Contains(body, []byte("API_KEY_INVALID")) || bytes.Contains(body, []byte("pass a valid API key")))
	said := fmt.Sprintf("\nIt said: %.400s", strings.Join(strings.Fields(string(body)), " "))
	if len(body) == 0 {
		said = ""
	}
	switch {
	case status == http.StatusProxyAuthRequired:
		return g.unreachable(proxyStatus(status))
	case status < http.StatusBadRequest:
		return fatal(http.StatusBadGateway, "%s answered with a redirect (%d) to %.200q\nA key goes only to its own address, so none is followed. Set base_url to the final address.",
			host, status, g.vault.Redact(answer.Header.Get("Location")))
	case status != http.StatusUnauthorized && status != http.StatusForbidden && !badKey:
		return nil
	case key.Empty():
		return fatal(status, "%s wants a key (%d), and none was sent%s\nSet %s.", host, status, said, key.Source())
	}
	return fatal(status, "%s rejected the key from %s (%d)%s\nCheck that the key is current, is meant for this address, and may use this model.", host, key.Source(), status, said)
}
