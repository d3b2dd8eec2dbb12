package egress

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"sync/atomic"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/sdk/wire"
)

// Proxy makes workers' connections, as far as a Judge allows. Make one with NewProxy.
type Proxy struct {
	// Lookup and Dial are the system's, unless a test replaces them.
	Lookup func(ctx context.Context, network, name string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
	// Far has the rules for hosts that are reached from a remote workspace's side, by DialFar.
	Far     []Host
	DialFar func(ctx context.Context, address string) (net.Conn, error)

	plain, secure Route
	vault         *vault.Vault
	transport     func() *http.Transport
}

// Judge answers for one request of one worker.
type Judge interface {
	// Permit returns nil if the worker may reach this name or address. why is for the user, who may be asked.
	Permit(to Host, why string) error
	// Listed reports whether a rule covers the host already.
	Listed(to Host) bool
	// Vouched reports whether the user's own settings name the host as a service, which may be on a private network.
	Vouched(to Host) bool
	// Record is told of a connection before it is made, and again when it ends. If it fails, none is made.
	Record(Connection) error
}

// Connection is a tunnel or a single HTTP request, as the ledger keeps it.
type Connection struct {
	Host       string `json:"host"`
	Credential string `json:"credential,omitempty"`
	// State is "refused", or "allowed" and later "ended".
	State    string `json:"state"`
	Error    string `json:"error,omitempty"`
	Sent     int64  `json:"sent,omitempty"`
	Received int64  `json:"received,omitempty"`
}

// NewProxy takes the routes for plain HTTP and for all else. It connects to nothing.
func NewProxy(plain, secure Route, v *vault.Vault) *Proxy {
	p := &Proxy{Lookup: net.DefaultResolver.LookupNetIP, Dial: (&net.Dialer{Timeout: dialTime}).DialContext, plain: plain, secure: secure, vault: v}
	p.transport = sync.OnceValue(func() *http.Transport {
		t := secure.transport(nil)
		t.MaxIdleConns = 64
		t.Proxy = func(r *http.Request) (*url.URL, error) { return wayOf(r.Context()).proxy, nil }
		t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			if via := wayOf(ctx); via.proxy == nil {
				return p.direct(ctx, via)
			}
			return p.Dial(ctx, network, address)
		}
		return t
	})
	return p
}

type wayKey struct{}

func wayOf(ctx context.Context) way { return ctx.Value(wayKey{}).(way) }

// Target reads where a worker's request leads. This is the only reading of it.
func Target(r *http.Request) (Host, error) {
	if r.Method != http.MethodConnect {
		return HostOf(r.URL)
	}
	to, err := ParseHost(r.RequestURI)
	if err == nil && to.Port == "" {
		return Host{}, errors.New("CONNECT needs HOST:PORT")
	}
	return to, err
}

// refusal is an error that a rule gave, and not the network.
type refusal struct{ error }

// Serve answers a request whose Target is to, and adds whichever of the credentials is meant for it.
func (p *Proxy) Serve(w http.ResponseWriter, r *http.Request, to Host, judge Judge, credentials []Credential) {
	credential := credentialFor(r, to, credentials)
	entry := Connection{Host: to.String(), Credential: credential.Name, State: "allowed"}
	via, err := p.admit(r, to, judge, credential.Name != "")
	if via.far && credential.Name != "" && credential.URL.Scheme != "https" {
		err = refusal{errors.New("refused: the remote host could read the credential " + credential.Name + ", since its url is not https://")}
	}
	if errors.As(err, new(refusal)) {
		entry.State, entry.Error = "refused", err.Error()
		Fail(w, wire.ProxyRefused, errors.Join(err, judge.Record(entry)).Error())
		return
	}
	if err := judge.Record(entry); err != nil {
		Fail(w, wire.ProxyRefused, err.Error())
		return
	}
	var sent, received atomic.Int64
	// It is deferred because a body that breaks off ends the handler with a panic.
	defer func() {
		entry.State, entry.Sent, entry.Received = "ended", sent.Load(), received.Load()
		_ = judge.Record(entry) // the next one is refused
	}()
	if err == nil && r.Method == http.MethodConnect {
		err = p.tunnel(w, r, via, &sent, &received)
	} else if err == nil {
		err = p.relay(w, r, via, credential, &sent, &received)
	}
	if err != nil {
		entry.Error = p.vault.Redact(unreachable(to.String(), via.proxy, p.routeFor(r), err))
		Fail(w, wire.ProxyFailed, entry.Error)
	}
}

func (p *Proxy) routeFor(r *http.Request) Route {
	if r.URL.Scheme == "http" {
		return p.plain
	}
	return p.secure
}

// admit holds every check on a destination. A name is judged before it is looked up, since a look-up is a way out too.
func (p *Proxy) admit(r *http.Request, to Host, judge Judge, vouched bool) (via way, err error) {
	if !vouched {
		if err := judge.Permit(to, ""); err != nil {
			return via, refusal{err}
		}
	}
	if via.to, via.far = to, to.In(p.Far); via.far {
		return via, nil
	}
	if via.proxy, err = p.routeFor(r).proxyFor(&url.URL{Scheme: cmp.Or(r.URL.Scheme, "https"), Host: to.String()}); err != nil || via.proxy != nil {
		return via, err
	}
	if address := to.Addr(); address.IsValid() {
		via.addresses = []netip.Addr{address}
		return via, nil
	} else if to.Local() {
		via.addresses = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
		return via, nil
	}
	found, err := p.Lookup(r.Context(), "ip", to.Name)
	if err != nil || len(found) == 0 {
		return via, err
	}
	vouched = vouched || judge.Vouched(to)
	for _, address := range found {
		zone := policy.ZoneOf(address)
		if zone == policy.Public || vouched && zone != policy.Reserved || judge.Listed(Host{Name: address.Unmap().String(), Port: to.Port}) {
			via.addresses = append(via.addresses, address.Unmap())
		}
	}
	if len(via.addresses) == 0 {
		first := found[0].Unmap().WithZone("")
		if err := judge.Permit(Host{Name: first.String(), Port: to.Port}, "it is where "+to.Name+" leads"); err != nil {
			return via, refusal{err}
		}
		via.addresses = []netip.Addr{first}
	}
	return via, nil
}

// Fail writes an answer of the supervisor's own. kind is a value of wire.ProxyHeader.
func Fail(w http.ResponseWriter, kind, text string) {
	status := http.StatusBadGateway
	if kind == wire.ProxyRefused {
		status = http.StatusForbidden
	}
	w.Header().Set(wire.ProxyHeader, kind)
	http.Error(w, text, status)
}
