package egress

import (
	"bytes"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/sdk/wire"
)

// Bounds on the agent. Requests and connections past theirs wait.
const (
	maxHeader      = 16 << 10
	maxBody        = 32 << 20
	maxRequests    = 8
	maxConnections = 16
)

// The beta features that change only how a model thinks, streams or caches.
var allowedBetas = []string{
	"context-1m-2025-08-07", "extended-cache-ttl-2025-04-11", "fine-grained-tool-streaming-2025-05-14",
	"interleaved-thinking-2025-05-14", "output-128k-2025-02-19", "prompt-caching-2024-07-31", "token-efficient-tools-2025-02-19",
}

// Gateway checks the agent's requests to its model, and adds the key.
type Gateway struct {
	fallback  *Gateway
	endpoint  Endpoint
	path      string
	request   shape
	proxy     *url.URL
	transport func() *http.Transport
	vault     *vault.Vault
	log       *slog.Logger
	slots     chan struct{}
	allowed   *atomic.Int64

	// renewing guards the key that is sent now, and when it expires.
	renewing sync.Mutex
	key      vault.Secret
	expires  time.Time
}

// NewGateway connects to nothing. No request passes until Allow is called.
func NewGateway(endpoint Endpoint, model wire.Model, v *vault.Vault, log *slog.Logger) (*Gateway, error) {
	request, err := requestShape(model)
	if err != nil {
		return nil, err
	}
	proxy, err := endpoint.Route.proxyFor(&endpoint.URL)
	if err != nil {
		return nil, err
	}
	g := &Gateway{
		endpoint: endpoint, path: "/" + string(model.Protocol), request: request, proxy: proxy, vault: v, log: log,
		transport: sync.OnceValue(func() *http.Transport { return endpoint.Route.transport(proxy) }),
		slots:     make(chan struct{}, maxRequests), allowed: new(atomic.Int64),
	}
	g.hold(endpoint.Key, endpoint.Expires)
	return g, nil
}

// Allow sets how many more requests may pass. Retries count.
func (g *Gateway) Allow(requests int) { g.allowed.Store(int64(requests)) }

// FallBackOn has another gateway serve wire.FallbackHost, out of this one's allowance.
func (g *Gateway) FallBackOn(other *Gateway) { g.fallback, other.allowed = other, g.allowed }

// Serve answers one worker until its listener fails, and then ends that worker's requests.
func Serve(channels net.Listener, log *slog.Logger, handler http.HandlerFunc) {
	server := &http.Server{Handler: handler, MaxHeaderBytes: maxHeader, DisableGeneralOptionsHandler: true, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug)}
	defer server.Close()
	_ = server.Serve(netutil.LimitListener(channels, maxConnections)) // it ends with the worker
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Host == wire.FallbackHost && g.fallback != nil {
		g, r.Host = g.fallback, wire.GatewayHost
	}
	select {
	case g.slots <- struct{}{}:
		defer func() { <-g.slots }()
	case <-r.Context().Done():
		return
	}
	body, failed := g.admit(r)
	if failed == nil {
		failed = g.forward(w, r, body)
	}
	if failed != nil {
		text := g.vault.Redact(failed.text)
		g.log.Debug("model request failed", "kind", failed.kind, "error", text)
		w.Header().Set(wire.GatewayHeader, failed.kind)
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.WriteHeader(failed.status)
		_, _ = io.WriteString(w, text)
	}
}

// admit holds every check that a request must pass, and returns its body.
func (g *Gateway) admit(r *http.Request) ([]byte, *failure) {
	const refused = "the gateway refused the agent's request: "
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), maxBody)+bytes.MinRead))
	_, err := body.ReadFrom(io.LimitReader(r.Body, maxBody+1))
	switch {
	case err != nil:
		return nil, fatal(http.StatusBadRequest, refused+"%v", err)
	case body.Len() > maxBody:
		return nil, fatal(http.StatusRequestEntityTooLarge, refused+"it is over %d MiB\nStart a new session.", maxBody>>20)
	case r.Method != http.MethodPost || r.Host != wire.GatewayHost || r.RequestURI != g.path:
		return nil, fatal(http.StatusForbidden, refused+"only POST http://%s%s is served", wire.GatewayHost, g.path)
	case g.allowed.Add(-1) < 0:
		return nil, fatal(http.StatusForbidden, refused+"no more requests are allowed now\nThe limit for a turn follows max_turns.")
	}
	if err := check(g.request, body.Bytes()); err != nil {
		return nil, fatal(http.StatusForbidden, refused+"%.400s\nOnly the model in your settings may be asked, with nothing that has the provider fetch or connect.", err)
	}
	return body.Bytes(), nil
}

// headers builds the provider's headers afresh. The agent only picks among known values.
func (g *Gateway) headers(from http.Header) http.Header {
	// The body was checked as UTF-8 JSON, so the provider must not read it as anything else.
	to := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"bulkhead/" + wire.Build()}}
	if accept := from.Get("Accept"); accept == "application/json" || accept == "text/event-stream" {
		to.Set("Accept", accept)
	}
	if version, err := time.Parse(time.DateOnly, from.Get("Anthropic-Version")); err == nil {
		to.Set("Anthropic-Version", version.Format(time.DateOnly))
	}
	betas := strings.FieldsFunc(strings.Join(from.Values("Anthropic-Beta"), ","), func(c rune) bool { return c == ',' || c == ' ' })
	if betas = slices.DeleteFunc(betas, func(beta string) bool { return !slices.Contains(allowedBetas, beta) }); len(betas) > 0 {
		to.Set("Anthropic-Beta", strings.Join(betas, ","))
	}
	for name, value := range g.endpoint.Headers {
		to.Set(name, value.Reveal())
	}
	return to
}

func (g *Gateway) forward(w http.ResponseWriter, r *http.Request, body []byte) *failure {
	answer, key, failed := g.exchange(r, body)
	if failed != nil {
		return failed
	}
	defer answer.Body.Close()
	g.log.Debug("model request", "to", g.endpoint.String(), "bytes", len(body), "status", answer.StatusCode, "protocol", answer.Proto)

	if answer.StatusCode == http.StatusProxyAuthRequired {
		return g.unreachable(proxyStatus(answer.StatusCode))
	}
	reply := io.Reader(answer.Body)
	if answer.StatusCode >= http.StatusMultipleChoices {
		// Far more is read than is kept, so that the cut cannot leave half a key.
		text, _ := io.ReadAll(io.LimitReader(answer.Body, 1<<20))
		text = []byte(g.vault.Redact(string(g.vault.RedactJSON(text))))
		reply = bytes.NewReader(text[:min(len(text), 32<<10)])
		w.Header().Set(wire.AskedHeader, g.endpoint.URL.Host)
		w.Header().Set(wire.KeySourceHeader, g.vault.Redact(key.Source()))
		w.Header().Set(wire.KeySentHeader, strconv.FormatBool(!key.Empty()))
	}
	for _, name := range []string{"Content-Type", "Location", "Retry-After", "Retry-After-Ms", "X-Should-Retry"} {
		if value := answer.Header.Get(name); value != "" {
			w.Header().Set(name, g.vault.Redact(value))
		}
	}
	w.WriteHeader(answer.StatusCode)
	if _, err := io.Copy(flusher{w}, reply); err != nil {
		// A stream that was cut must not reach the agent as one that ended.
		panic(http.ErrAbortHandler)
	}
	return nil
}

type flusher struct{ w http.ResponseWriter }

func (f flusher) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(f.w).Flush()
}
