package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/sdk/wire"
)

const (
	kindSide ledger.Kind = "side" // the side model's answer, as a relayed.SideAnswer
	// sideRequests allows for a few jobs at once, and maxSide bounds an answer.
	sideRequests, maxSide = 4, 4 << 10
)

// harmless reports whether a service changes nothing, and shows nothing of other workspaces.
func harmless(service string) bool {
	return service == wire.ToolSide || slices.Contains([]string{wire.ToolListing, "symbols", "library", "extensions", "tools"}, service)
}

// consult passes a console's question to a worker, and the answer back.
func (s *server) consult(ctx context.Context, c api.Consult) error {
	w, n := s.site, s.session
	s.running.Go(func() {
		var data json.RawMessage
		var err error
		switch e, foreign := w.extension(c.Service); {
		case foreign:
			data, err = (&actor{session: n, site: w}).askExtension(ctx, e, c.Args)
		case c.Service == "extensions":
			data, err = ledger.Marshal(w.settings.PinFiles)
		case c.Service == "tools" && n != nil:
			w.greeted()
			data, err = ledger.Marshal((&actor{session: n, site: w, role: n.main.role}).tools())
		case c.Service == wire.ToolSide && n != nil:
			data, err = n.askSide(ctx, c.Args)
		case harmless(c.Service):
			data, err = consult[json.RawMessage](ctx, w.current.Load(), c.Service, map[string]any{"args": c.Args, "barred": w.barred(true)})
		default:
			data, err = w.consultStore(ctx, c)
		}
		answer := api.Consulted{ID: c.ID, Data: data}
		if err != nil {
			answer.Data, answer.Error = nil, err.Error()
		}
		s.console.emit(api.Event{Type: api.EventConsulted, Consulted: &answer})
	})
	return nil
}

// askSide has a worker of its own do one job, so that no turn waits for it.
func (s *session) askSide(ctx context.Context, ask json.RawMessage) (json.RawMessage, error) {
	w := s.home
	side, err := s.side()
	if err != nil {
		return nil, err
	}
	worker, err := w.pool.Get(ctx, w.plan(policy.Side()))
	if err != nil {
		return nil, err
	}
	if s.sideWorker.Swap(worker) != worker {
		go egress.Serve(worker.Channels(), w.log, side.gateway.ServeHTTP)
	}
	side.gateway.Allow(sideRequests)
	answer, err := serviceOn[json.RawMessage](ctx, w, worker, wire.Scope{}, wire.ToolSide, wire.Side{Model: side.model, Ask: w.settings.Vault.RedactJSON(ask)})
	if err == nil && len(answer) > maxSide {
		err = errors.New("the side model's answer is too long")
	} else if err == nil {
		err = record(w, ledger.Worker, kindSide, "", answer)
	}
	return answer, err
}
