package supervisor

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/workers/sdk/hosts"
	"bulkhead/workers/sdk/link"
	"bulkhead/workers/sdk/wire"
)

// network is a site's ways out.
type network struct {
	// doors has the latest *door of each worker, by its name.
	doors sync.Map
	// serving is held for reading by each request, so that the ledger outlasts them.
	serving sync.RWMutex
}

// connect serves the channels of a new worker with egress.
func (w *site) connect(ctx context.Context, plan pool.Plan, worker *pool.Worker) (err error) {
	d := &door{site: w, name: plan.Name, shell: plan.Name == policy.Shell().Worker}
	var ca []byte
	d.proxy, ca, d.fault = w.settings.Proxy()
	if e, ok := w.extension(d.name); ok {
		d.own = &e
	} else if w.remote != nil {
		d.proxy.Far, d.proxy.DialFar = hosts.ParseRules(w.settings.AllowFromRemote), w.remote.Dial
	}
	if d.shell {
		d.credentials, err = w.settings.Credentials()
	} else if d.own != nil && d.own.Account != nil {
		d.credentials = make([]egress.Credential, 1)
		d.credentials[0], err = w.settings.Credential(*d.own.Account)
	}
	if err != nil {
		return err
	}
	d.life, d.end = context.WithCancel(context.Background())
	if old, had := w.network.doors.Swap(d.name, d); had {
		old.(*door).end()
	}
	go func() {
		server := &http.Server{
			Handler: d, MaxHeaderBytes: 64 << 10, DisableGeneralOptionsHandler: true,
			BaseContext: func(net.Listener) context.Context { return d.life },
			ErrorLog:    slog.NewLogLogger(w.log.Handler(), slog.LevelDebug),
		}
		_ = server.Serve(worker.Channels()) // it ends with the worker
		d.end()
	}()
	if !plan.Grant.Exec {
		return nil
	}
	problem, err := serviceOn[string](ctx, w, worker, plan.Scope, wire.ToolForward, d.forwarding(ca))
	if problem != "" && len(w.settings.AllowHost)+len(d.credentials) > 0 {
		w.console.warn(refusalBudget.Cut(problem))
	}
	return err
}

// forwarding is what the proxy inside the shell's sandbox must know. It has no secret.
func (d *door) forwarding(ca []byte) wire.Forwarding {
	setup := wire.Forwarding{Shared: !d.facts().OwnLoopback, CA: ca}
	hosts := append(d.hostRules(), d.proxy.Far...)
	for _, c := range d.credentials {
		origin, _ := egress.HostOf(c.URL)
		hosts = append(hosts, origin)
		setup.Origins = append(setup.Origins, c.URL.Scheme+"://"+origin.String())
		setup.Env = append(setup.Env, c.Env...)
	}
	for _, host := range hosts {
		if host.Local() && host.Port != "" && !d.opened(host) {
			setup.Loopback = append(setup.Loopback, host.String())
		}
	}
	return setup
}

// ServeHTTP takes every request that a worker makes of the network.
func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.network.serving.RLock()
	defer d.network.serving.RUnlock()
	if d.life.Err() != nil {
		panic(http.ErrAbortHandler)
	}
	ctx, cut := context.WithCancel(r.Context())
	defer cut()
	// A write to a worker that does not read would otherwise outlast the request.
	defer context.AfterFunc(ctx, func() { _ = http.NewResponseController(w).SetWriteDeadline(time.Now()) })()
	r = r.WithContext(ctx)
	p := d.newPassage(cut)
	defer p.release()

	to, err := egress.Target(r)
	own, isOwn := strings.CutSuffix(to.Name, wire.OwnDomain)
	switch {
	case err != nil:
		p.refuse(w, to, "refused: "+err.Error())
	case d.name == "browser" && r.Method == http.MethodConnect && to.Name == wire.ShellHost:
		p.release() // a page keeps its WebSocket between calls, as the shell keeps its server
		p.borrow(ctx, w, to, func(ctx context.Context, browser net.Conn) { d.visitShell(ctx, browser, to.Port) })
	case !d.shell && d.own == nil && p.calls == nil:
		p.refuse(w, to, "refused: this worker may connect only during a call")
	case d.name == "web_search" && to.Name == wire.SearchHost:
		p.search(w, r)
	case d.name == "web_search":
		p.refuse(w, to, "refused: web_search may reach only the search service")
	case !isOwn && d.fault != nil:
		p.refuse(w, to, d.fault.Error())
	case !isOwn:
		d.proxy.Serve(w, r, to, p, d.fresh())
	case d.shell && r.Method == http.MethodConnect && d.lent(own) != nil:
		p.borrow(ctx, w, to, d.lent(own))
	default:
		p.refuse(w, to, "refused: the user has not lent "+own+" to this worker")
	}
}

// borrow connects the shell to something that the user has lent it.
func (p *passage) borrow(ctx context.Context, w http.ResponseWriter, to egress.Host, serve func(context.Context, net.Conn)) {
	if err := p.Record(egress.Connection{Host: to.String(), State: "allowed"}); err != nil {
		egress.Fail(w, wire.ProxyRefused, err.Error())
	} else if channel, err := egress.Accept(w); err == nil {
		defer channel.Close()
		defer context.AfterFunc(ctx, func() { _ = channel.SetDeadline(time.Now()) })()
		serve(ctx, channel)
		_ = p.Record(egress.Connection{Host: to.String(), State: "ended"}) // the next one is refused
	}
}

// fresh returns the credentials, having renewed a server's if it is about to expire. If that fails, the server says so.
func (d *door) fresh() []egress.Credential {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.own != nil && d.credentials != nil && !d.credentials[0].Expires.IsZero() && time.Until(d.credentials[0].Expires) < time.Minute {
		if renewed, err := d.settings.Credential(*d.own.Account); err == nil {
			d.credentials = []egress.Credential{renewed}
		}
	}
	return d.credentials
}

// visitShell joins the browser to a port on the localhost of the shell that is running.
func (w *site) visitShell(ctx context.Context, browser net.Conn, port string) {
	if shell := w.pool.Live(policy.Shell().Worker); shell == nil {
		return
	} else if pipe, err := shell.Pipe(ctx, link.PipeStart{Name: wire.PipeDial, Args: []byte(port)}); err == nil {
		join(browser, pipe, pipe.CloseWrite)
	}
}

// join copies both ways until far has said all, and then closes the worker's channel. done follows the channel's last byte.
func join(channel net.Conn, far io.ReadWriter, done func() error) {
	defer channel.Close()
	go func() { _, _ = io.Copy(far, channel); _ = done() }()
	_, _ = io.Copy(channel, far)
}

// search sends a query to the user's search service. Only the query is the worker's.
func (p *passage) search(w http.ResponseWriter, r *http.Request) {
	service, err := p.settings.Credential(p.settings.Accounts.Search)
	if err = cmp.Or(err, p.fault); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set(wire.SearchHeader, service.Name)
	if r.Method != http.MethodGet {
		return
	}
	query := r.Clone(r.Context())
	query.URL, query.Header, query.Body, query.ContentLength = new(*service.URL), http.Header{"Accept": {"application/json"}}, http.NoBody, 0
	query.URL.RawQuery = strings.Trim(service.URL.RawQuery+"&"+r.URL.RawQuery, "&")
	to, _ := egress.HostOf(service.URL) // no rule covers a host that cannot be read
	p.proxy.Serve(w, query, to, p, []egress.Credential{service})
}

func (w *site) openEgress(v *visit) {
	found, _ := w.network.doors.Load(v.row.Worker)
	d, has := found.(*door)
	if !has {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open == nil {
		d.open = &calls{answers: map[egress.Host]func() error{}}
		d.open.life, d.open.end = context.WithCancel(d.life)
	}
	d.open.visits = append(d.open.visits, v)
}

func (w *site) closeEgress(v *visit) {
	found, _ := w.network.doors.Load(v.row.Worker)
	d, has := found.(*door)
	if !has {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if open := d.open; open != nil {
		if open.visits = slices.DeleteFunc(open.visits, func(other *visit) bool { return other == v }); len(open.visits) == 0 {
			d.open = nil
			open.end()
			// Its questions are closed before the call's result is shown.
			d.mu.Unlock()
			open.asking.Wait()
			d.mu.Lock()
		}
	}
	for _, text := range d.missed {
		v.note(text)
	}
	d.missed = nil
}

// closeNetwork ends every connection, and waits until each is recorded.
func (w *site) closeNetwork() {
	for _, d := range w.network.doors.Range {
		d.(*door).end()
	}
	w.network.serving.Lock()
	defer w.network.serving.Unlock()
}
