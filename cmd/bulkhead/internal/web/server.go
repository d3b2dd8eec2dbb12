// Package web is the HTTP API of `bulkhead serve`, as docs/openapi.yaml describes it. It trusts no request:
// a token says which workspaces it may see, and becomes the host.Cap of all that it does.
package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/cron"
	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/cmd/bulkhead/internal/peers"
	"bulkhead/cmd/bulkhead/internal/tokens"
)

const (
	prefix = "/api/v1"
	// stopPatience is how long requests get to finish when the server stops.
	stopPatience = 2 * time.Second
)

// Options is what the routes work with.
type Options struct {
	Host   *host.Host
	Tokens tokens.File
	Log    *slog.Logger
	// Peers, unless nil, has the sessions of other servers.
	Peers peers.Store
	// Runs, unless nil, has their runs of jobs.
	Runs cron.Store
	// Pages, unless nil, answers what is not under /api/. It is asked for no token, so it must hold no data.
	Pages http.Handler
}

type server struct {
	Options
	listener *Listener
	gate     *gate
	mux      *http.ServeMux
}

// Serve answers requests until ctx ends.
func Serve(ctx context.Context, listener *Listener, options Options) error {
	return newServer(listener, options, routes()).run(ctx)
}

func newServer(listener *Listener, options Options, table []route) *server {
	s := &server{Options: options, listener: listener, gate: newGate(options.Tokens), mux: http.NewServeMux()}
	methods := map[string][]string{}
	for _, r := range table {
		s.mux.Handle(r.method+" "+prefix+r.path, s.guarded(r.serve))
		methods[r.path] = append(methods[r.path], r.method)
	}
	for path, allowed := range methods {
		s.mux.Handle(prefix+path, s.guarded(func(c *call) error {
			c.w.Header().Set("Allow", strings.Join(allowed, ", "))
			return fault(http.StatusMethodNotAllowed, "this route takes %s", strings.Join(allowed, " or "))
		}))
	}
	s.mux.Handle("/api/", s.guarded(func(*call) error { return fault(http.StatusNotFound, "there is no such route") }))
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		_ = writeJSON(w, http.StatusOK, map[string]string{"status": "ok"}) // text always encodes
	})
	if options.Pages != nil {
		s.mux.Handle("/", options.Pages)
	}
	return s
}

func (s *server) run(ctx context.Context) error {
	// Requests outlive ctx for a moment, so that streams carry the end of each turn.
	requests, endRequests := context.WithCancel(context.WithoutCancel(ctx))
	defer endRequests()
	web := &http.Server{
		Handler: s, TLSConfig: s.listener.tls, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: headerPatience, ReadTimeout: bodyPatience, WriteTimeout: bodyPatience + writePatience, MaxHeaderBytes: maxHeader,
		BaseContext: func(net.Listener) context.Context { return requests },
	}
	defer web.Close()
	failed := make(chan error, 1)
	go func() {
		if web.TLSConfig != nil {
			failed <- web.ServeTLS(s.listener, "", "")
		} else {
			failed <- web.Serve(s.listener)
		}
	}()
	recheck := time.NewTicker(recheckEvery)
	defer recheck.Stop()
	for {
		select {
		case err := <-failed:
			return err
		case <-recheck.C:
			for _, token := range s.gate.sweep() {
				s.Log.Info("token revoked", "name", token.Name)
				s.Host.CancelAll(capName(token), "the token that sent this prompt was revoked")
			}
		case <-ctx.Done():
			s.Host.Close()
			time.AfterFunc(recheckEvery, endRequests)
			patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopPatience)
			_ = web.Shutdown(patience) // Close ends the rest
			cancel()
			return nil
		}
	}
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer func() {
		if fault := recover(); fault != nil {
			if err, ok := fault.(error); ok && errors.Is(err, http.ErrAbortHandler) {
				panic(fault)
			}
			s.fail(w, r, fmt.Errorf("panic: %v\n%s", fault, debug.Stack()))
		}
	}()
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	if err := s.listener.checkSite(r); err != nil {
		s.fail(w, r, err)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// guarded is the only way to a route.
func (s *server) guarded(serve func(*call) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token, life, err := s.gate.admit(r)
		if err == nil {
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(life, cancel)()
			c := &call{server: s, w: w, r: r.WithContext(ctx), token: token}
			if err = c.scope(); err == nil {
				err = serve(c)
			}
		}
		if err != nil {
			s.fail(w, r, err)
		}
	}
}
