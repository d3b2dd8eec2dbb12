package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"

	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/settings"
	"bulkhead/workers/sdk/wire"
)

const kindConfigure ledger.Kind = "configure" // configureRecord

// configureRecord is what holds from the next turn on.
type configureRecord struct {
	api.SessionInfo
	Reasoning string `json:"reasoning,omitempty"`
	Endpoint  string `json:"endpoint"`
	KeySource string `json:"key_source"`
}

// way leads to one model.
type way struct {
	model    wire.Model
	endpoint egress.Endpoint
	gateway  *egress.Gateway
	fallback *wire.Model
}

// reach makes the way to the model that the settings name. It connects to nothing.
func reach(ctx context.Context, set settings.Settings, use string, log *slog.Logger) (to way, err error) {
	if to.model, to.endpoint, err = set.Model(ctx, use); err == nil {
		to.gateway, err = egress.NewGateway(to.endpoint, to.model, set.Vault, log)
	}
	return to, err
}

// reachFor is reach for the fallback, side or embedding model.
func reachFor(ctx context.Context, set settings.Settings, use string, user *console, log *slog.Logger) (way, error) {
	if _, named := set.Accounts.Models[use]; !named {
		return way{}, errors.New("no model is set for that")
	}
	to, err := reach(ctx, set, use, log)
	if err != nil {
		user.warn(use + "_model is not used: " + err.Error())
	} else {
		user.warn(to.endpoint.Warnings()...)
	}
	return to, err
}

// reachBoth leads to the main model, and to the fallback if that can be had.
func (s *server) reachBoth(ctx context.Context, set settings.Settings) (way, error) {
	to, err := reach(ctx, set, "main", s.log)
	if err != nil {
		return to, err
	}
	if second, err := reachFor(ctx, set, "fallback", s.console, s.log); err == nil {
		to.fallback = &second.model
		to.gateway.FallBackOn(second.gateway)
	}
	return to, nil
}

// configure changes nothing until all that can fail is done. Only the agent is restarted.
func (s *server) configure(ctx context.Context, flags json.RawMessage) error {
	if s.busy.Load() {
		return errors.New("settings can change only in an open session, between turns")
	}
	n := s.session
	stack, set, err := n.latest.Reload(flags, n.home.project.Settings)
	if err != nil {
		return err
	}
	to, err := s.reachBoth(ctx, set)
	if err != nil {
		return err
	}
	info := n.describe().SessionInfo
	info.Profile, info.Provider, info.Model = set.Profile.String(), to.model.Provider, to.model.ID
	if err := record(n.home, ledger.User, kindConfigure, "", configureRecord{info, to.model.Reasoning, to.endpoint.String(), to.endpoint.Key.Source()}); err != nil {
		return err
	}
	if n.main.agent != nil {
		n.main.agent.Kill(errors.New("the settings changed")) // the next one begins an epoch if it must
	}
	s.stack, n.way, n.latest, n.home.settings.Profile = stack, to, set, set.Profile
	s.console.warn(to.endpoint.Warnings()...)
	s.console.emit(api.Event{Type: api.EventSession, Session: &info})
	return nil
}
