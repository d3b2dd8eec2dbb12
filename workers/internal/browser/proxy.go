package browser

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"bulkhead/policy"
	"bulkhead/workers/internal/forward"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	// loginHost is answered by the proxy itself, so that Chromium learns the password.
	loginHost = "login" + wire.OwnDomain
	// maxClients is below the number of channels at which the supervisor ends a worker. Further clients wait.
	maxClients = 200
	// maxHosts bounds what is remembered of hosts.
	maxHosts = 1000
	// probeTime is how long a plain request waits before it finds out whether the user is being asked.
	probeTime = 2 * time.Second
)

// proxy is the pages' only way out. It takes localhost to the shell, and all else to the supervisor's host rules.
type proxy struct {
	address string
	// password keeps out other programs, where the sandbox shares the machine's loopback.
	password string
	dial     sdk.Dialer
	shell    *http.Transport
	// asking counts the connections that the supervisor has not yet answered for. It may be asking the user.
	asking atomic.Int32

	mu sync.Mutex
	// opened is closed while a call runs. Between calls the supervisor would refuse, so requests wait.
	opened chan struct{}
	denied []policy.Rule
	// reached has the hosts that have answered in this call.
	reached map[string]bool
	// failures says, by HOST:PORT, why the latest connection failed. Chromium keeps only a code.
	failures map[string]string
}

// newProxy serves for as long as the worker lives.
func newProxy(dial sdk.Dialer) (*proxy, error) {
	var plain net.ListenConfig
	plain.SetMultipathTCP(false) // a sandbox on a shared localhost refuses it
	listener, err := plain.Listen(context.Background(), "tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &proxy{address: listener.Addr().String(), password: rand.Text(), dial: dial, opened: make(chan struct{}), reached: map[string]bool{}, failures: map[string]string{}}
	p.shell = &http.Transport{DisableCompression: true, MaxIdleConns: 16, MaxIdleConnsPerHost: 6, IdleConnTimeout: 30 * time.Second,
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) { return p.dialShell(ctx, address) }}
	server := &http.Server{Handler: p, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(netutil.LimitListener(listener, maxClients)) }()
	return p, nil
}

// open lets requests out until the returned function is called.
func (p *proxy) open(denied []policy.Rule) func() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.denied = denied
	clear(p.reached)
	close(p.opened)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.opened = make(chan struct{})
	}
}

// isLocal reports whether a host's name stands for the shell's localhost.
func isLocal(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), ".")
	if address, err := netip.ParseAddr(name); err == nil {
		address = address.Unmap()
		return address.IsUnspecified() || address == netip.IPv6Loopback() || address == netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// hostOf is the HOST:PORT that an address leads to.
func hostOf(address *url.URL) string {
	port := address.Port()
	if port == "" {
		if port = "443"; address.Scheme == "http" || address.Scheme == "ws" {
			port = "80"
		}
	}
	return net.JoinHostPort(strings.TrimSuffix(strings.ToLower(address.Hostname()), "."), port)
}

func (p *proxy) dialShell(ctx context.Context, address string) (net.Conn, error) {
	_, port, _ := net.SplitHostPort(address)
	return forward.Dial(ctx, p.dial, net.JoinHostPort(wire.ShellHost, port))
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	login := http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}
	if _, password, _ := login.BasicAuth(); subtle.ConstantTimeCompare([]byte(password), []byte(p.password)) != 1 {
		w.Header().Set("Proxy-Authenticate", `Basic realm="bulkhead"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	if r.URL.Host == loginHost {
		_, _ = io.WriteString(w, "Welcome.")
		return
	}
	host := hostOf(r.URL)
	err := p.admit(r)
	if err == nil && r.Method == http.MethodConnect {
		err = p.tunnel(w, host, isLocal(r.URL.Hostname()))
	} else if err == nil {
		err = p.relay(w, r, host)
	}
	if err != nil && r.Context().Err() == nil {
		p.note(host, err)
	}
	if err != nil {
		// Any answer would pass for the server's own.
		panic(http.ErrAbortHandler)
	}
}

// admit holds a request to the outside until a call runs, and refuses one that a rule keeps from the shell.
func (p *proxy) admit(r *http.Request) error {
	p.mu.Lock()
	opened, denied := p.opened, p.denied
	p.mu.Unlock()
	host := hostOf(r.URL)
	switch name, port, _ := net.SplitHostPort(host); {
	case name == "" || strings.HasSuffix(name, wire.OwnDomain):
		return errors.New("there is no such host")
	case isLocal(name):
		// The supervisor sees no name but the shell's, so each of localhost's is tried here.
		acts := []policy.Act{{Names: []string{host, "localhost:" + port, "127.0.0.1:" + port}}}
		if d, _ := policy.Judge(policy.Decision{Verdict: policy.Allow}, denied, "", acts); d.Verdict == policy.Deny {
			return &forward.Error{Refused: true, Text: "refused a connection to " + host + ": " + d.Reason}
		}
		return nil
	}
	select {
	case <-opened:
		return nil
	case <-r.Context().Done():
		return r.Context().Err()
	}
}

func (p *proxy) hasReached(host string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.reached[host]
}

// mayAsk counts a connection as asking, unless its host has answered in this call.
func (p *proxy) mayAsk(host string) (answered func()) {
	if p.hasReached(host) {
		return func() {}
	}
	p.asking.Add(1)
	return sync.OnceFunc(func() { p.asking.Add(-1) })
}

// connect may outlast Chromium's patience, so that a question to the user stays open.
func (p *proxy) connect(host string, local bool) (net.Conn, error) {
	if local {
		return p.dialShell(context.Background(), host)
	}
	defer p.mayAsk(host)()
	return forward.Dial(context.Background(), p.dial, host)
}

func (p *proxy) tunnel(w http.ResponseWriter, host string, local bool) error {
	far, err := p.connect(host, local)
	if err != nil {
		return err
	}
	defer far.Close()
	p.note(host, nil)
	// Chromium sends nothing before the answer, so nothing is buffered.
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	_, _ = io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n")
	forward.Join(near, far)
	return nil
}

func (p *proxy) relay(w http.ResponseWriter, r *http.Request, host string) (err error) {
	var via http.RoundTripper = p.shell
	answered := func() {}
	if !isLocal(r.URL.Hostname()) {
		via, answered = forward.Verbatim(p.dial), p.mayAsk(host)
		// A slow server looks like an open question. A tunnel shares the question, and does not wait for the server.
		defer time.AfterFunc(probeTime, func() {
			defer answered()
			if p.hasReached(host) {
				return
			} else if probe, err := forward.Dial(r.Context(), p.dial, host); err == nil {
				_ = probe.Close()
				p.note(host, nil)
			}
		}).Stop()
	}
	defer answered()
	(&httputil.ReverseProxy{
		Transport: via, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite:        func(request *httputil.ProxyRequest) { request.Out.URL.RawQuery = r.URL.RawQuery },
		ModifyResponse: func(*http.Response) error { answered(); p.note(host, nil); return nil },
		ErrorHandler:   func(_ http.ResponseWriter, _ *http.Request, failed error) { err = failed },
	}).ServeHTTP(w, r)
	return err
}

// note remembers how the latest connection to a host went.
func (p *proxy) note(host string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.reached)+len(p.failures) >= maxHosts {
		clear(p.reached)
		clear(p.failures)
	}
	p.reached[host] = err == nil
	if said, ok := errors.AsType[*forward.Error](err); ok {
		p.failures[host] = said.Text
	} else {
		delete(p.failures, host)
	}
}

// explain puts Chromium's code for a failed request into words, where more is known.
func (p *proxy) explain(address, code string) string {
	to, err := url.Parse(address)
	cut := strings.Contains(code, "CONNECTION") || strings.Contains(code, "EMPTY_RESPONSE")
	if err != nil || !cut {
		return code
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if said := p.failures[hostOf(to)]; said != "" {
		return said
	} else if _, port, _ := net.SplitHostPort(hostOf(to)); isLocal(to.Hostname()) {
		return fmt.Sprintf("no server of the shell's answers on port %s\nStart it with bash in the background, and wait until it listens. The user's own localhost cannot be reached.", port)
	}
	return code
}
