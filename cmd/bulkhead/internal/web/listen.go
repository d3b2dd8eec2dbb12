package web

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/netutil"

	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/plain"
)

// maxPEM bounds the file of a certificate, and that of its key.
const maxPEM = 1 << 20

// Address says where to listen, and how.
type Address struct {
	// Listen is HOST:PORT. With no host it is loopback.
	Listen string
	// Cert and Key are PEM files.
	Cert, Key string
	// Insecure waives TLS beyond loopback.
	Insecure bool
	// Names are what clients may call the server, beside its addresses, localhost and its certificate's names.
	Names []string
}

// Listener is bound, and not yet served.
type Listener struct {
	net.Listener
	// URL has the port that was really taken.
	URL string
	// Exposed says that tokens cross a network in the clear.
	Exposed bool

	names []string
	tls   *tls.Config
}

func usage(format string, args ...any) error {
	return &api.Error{Message: fmt.Sprintf(format, args...), Usage: true}
}

// Bind refuses to go beyond loopback with neither TLS nor the waiver.
func (a Address) Bind() (*Listener, error) { return a.listen(net.Listen) }

func (a Address) listen(bind func(network, address string) (net.Listener, error)) (*Listener, error) {
	name, port, err := net.SplitHostPort(a.Listen)
	if err != nil {
		return nil, usage("--listen %.80q is not an address\nGive HOST:PORT, such as 127.0.0.1:7777.", a.Listen)
	} else if name == "" || strings.EqualFold(name, "localhost") {
		name = "127.0.0.1"
	}
	l, scheme := &Listener{names: []string{"localhost", plainName(name)}}, "http"
	for _, more := range a.Names {
		l.names = append(l.names, plainName(more))
	}
	if (a.Cert == "") != (a.Key == "") {
		return nil, usage("--tls-cert and --tls-key go together")
	} else if a.Cert != "" {
		pair, err := a.keyPair()
		if err != nil {
			return nil, usage("cannot use --tls-cert and --tls-key: %v", err)
		}
		l.tls, scheme = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, "https"
	}
	ip, _ := netip.ParseAddr(name) // a name may lead anywhere
	if l.Exposed = l.tls == nil && !ip.IsLoopback(); l.Exposed && !a.Insecure {
		return nil, usage("%s is not a loopback address, so tokens and code would cross the network in the clear\n"+
			"Give --tls-cert and --tls-key, or --insecure-http if something else encrypts the way.", name)
	}
	bound, err := bind("tcp", net.JoinHostPort(name, port))
	if err != nil {
		return nil, fmt.Errorf("cannot listen: %w", err)
	}
	l.Listener, l.URL = netutil.LimitListener(bound, maxConnections), scheme+"://"+bound.Addr().String()
	return l, nil
}

func (a Address) keyPair() (_ tls.Certificate, err error) {
	var contents [2][]byte
	for i, path := range []string{a.Cert, a.Key} {
		if contents[i], err = plain.ReadFile(path, maxPEM); errors.As(err, new(*fs.PathError)) {
			return tls.Certificate{}, err
		} else if err != nil {
			return tls.Certificate{}, fmt.Errorf("%s: %w", path, err)
		}
	}
	return tls.X509KeyPair(contents[0], contents[1])
}

// plainName is a host with no port, brackets, capitals or final dot.
func plainName(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return strings.TrimSuffix(strings.ToLower(strings.Trim(host, "[]")), ".")
}

// checkSite refuses a page of another site, also one whose name has been pointed at this server.
func (l *Listener) checkSite(r *http.Request) error {
	if !l.goesBy(r) {
		return fault(http.StatusForbidden, "this server does not go by that Host\nIts owner can add a name with --server-name.")
	}
	for _, origin := range r.Header.Values("Origin") {
		// A proxy may have ended TLS, so a plain server can be its own https origin.
		if !strings.EqualFold(origin, "https://"+r.Host) && (l.tls != nil || !strings.EqualFold(origin, "http://"+r.Host)) {
			return fault(http.StatusForbidden, "requests from pages of another origin are refused")
		}
	}
	return nil
}

func (l *Listener) goesBy(r *http.Request) bool {
	name := plainName(r.Host)
	if ip, err := netip.ParseAddr(name); err == nil {
		local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if ip.IsLoopback() || local != nil && local.AddrPort().Addr().Unmap().WithZone("") == ip.Unmap().WithZone("") {
			return true
		}
	}
	return slices.Contains(l.names, name) || l.tls != nil && l.tls.Certificates[0].Leaf.VerifyHostname(name) == nil
}
