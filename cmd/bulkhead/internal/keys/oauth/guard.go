package oauth

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"bulkhead/policy"
)

// Reach bounds the addresses that an MCP server may name: public ones, and those on its own kind of network.
type Reach struct {
	Zone policy.Zone `json:"zone"`
	// Issuer is a host that the user named, which may be on a private network.
	Issuer string `json:"issuer,omitempty"`
}

// guard is a transport that keeps to a Reach. It looks a name up once, so that a second answer cannot differ.
type guard struct {
	Reach
	route Route
	next  *http.Transport
	found sync.Map
}

type addressesKey struct{}

func (r Route) guarded(reach Reach) (*http.Client, *guard, error) {
	client, err := r.Client()
	if err != nil {
		return nil, nil, err
	}
	if r.lookup == nil {
		r.lookup, r.dial = net.DefaultResolver.LookupNetIP, new(net.Dialer).DialContext
	}
	g := &guard{Reach: reach, route: r, next: client.Transport.(*http.Transport)}
	g.next.DialContext = func(ctx context.Context, network, address string) (conn net.Conn, err error) {
		checked, direct := ctx.Value(addressesKey{}).([]netip.Addr)
		if !direct {
			return r.dial(ctx, network, address) // the user's proxy
		}
		_, port, _ := net.SplitHostPort(address)
		for _, to := range checked {
			if conn, err = r.dial(ctx, network, net.JoinHostPort(to.Unmap().String(), port)); err == nil {
				break
			}
		}
		return conn, err
	}
	client.Transport = g
	return client, g, nil
}

func (g *guard) addresses(ctx context.Context, host string) (found []netip.Addr, err error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	} else if host = strings.TrimSuffix(strings.ToLower(host), "."); host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	} else if known, ok := g.found.Load(host); ok {
		return known.([]netip.Addr), nil
	}
	if found, err = g.route.lookup(ctx, "ip", host); err != nil || len(found) == 0 {
		return nil, errors.Join(err, errors.New("cannot find "+host))
	}
	g.found.Store(host, found)
	return found, nil
}

// zoneOf is public unless every address of the host is on one other kind of network.
func (g *guard) zoneOf(ctx context.Context, host string) policy.Zone {
	found, _ := g.addresses(ctx, host) // a proxy may still find it
	if len(found) == 0 || slices.ContainsFunc(found, func(a netip.Addr) bool { return policy.ZoneOf(a) != policy.ZoneOf(found[0]) }) {
		return policy.Public
	}
	return policy.ZoneOf(found[0])
}

// check returns the addresses to dial, or none if the request goes by a proxy.
func (g *guard) check(ctx context.Context, to *url.URL) ([]netip.Addr, error) {
	if !Guarded(to.String()) || to.User != nil {
		return nil, fmt.Errorf("%.200q is not an https:// address", to.Redacted())
	}
	proxy, err := g.route.proxyFor(&http.Request{URL: to})
	if err != nil {
		return nil, err
	}
	found, err := g.addresses(ctx, to.Hostname())
	for _, address := range found {
		zone := policy.ZoneOf(address)
		if zone == policy.Reserved || zone != policy.Public && zone != g.Zone && !strings.EqualFold(to.Host, g.Issuer) {
			return nil, fmt.Errorf("refused %.200s: it is a %s address, and the server's is %s\nIf that is your own issuer, name it with --issuer.", to.Host, zone, g.Zone)
		}
	}
	if proxy != nil {
		return nil, nil
	}
	return found, err
}

func (g *guard) RoundTrip(r *http.Request) (*http.Response, error) {
	found, err := g.check(r.Context(), r.URL)
	if err != nil {
		return nil, barred{err}
	} else if found != nil {
		r = r.WithContext(context.WithValue(r.Context(), addressesKey{}, found))
	}
	return g.next.RoundTrip(r)
}

// barred is a request that was never sent.
type barred struct{ error }
