package supervisor

import (
	"context"
	"errors"

	"bulkhead/supervisor/api"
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

// reach makes the way to the model that the settings name. It connects to nothing.
func (s *server) reach(ctx context.Context, set settings.Settings) (model wire.Model, endpoint egress.Endpoint, gateway *egress.Gateway, err error) {
	if model, endpoint, err = set.Model(ctx); err == nil {
		gateway, err = egress.NewGateway(endpoint, model, set.Vault, s.log)
	}
	return model, endpoint, gateway, err
}

// configure changes nothing until all that can fail is done. Only the agent is restarted.
func (s *server) configure(ctx context.Context, flags api.Flags) error {
	if s.stackErr != nil {
		return s.stackErr
	} else if s.session == nil || s.busy.Load() {
		return errors.New("settings can change only in an open session, between turns")
	}
	n := s.session
	stack, set, err := n.settings.Reload(flags, n.project.Settings)
	if err != nil {
		return err
	}
	model, endpoint, gateway, err := s.reach(ctx, set)
	if err != nil {
		return err
	}
	info := n.describe().SessionInfo
	info.Profile, info.Provider, info.Model = set.Profile.String(), model.Provider, model.ID
	if err := record(n.site, ledger.User, kindConfigure, "", configureRecord{info, model.Reasoning, endpoint.String(), endpoint.Key.Source()}); err != nil {
		return err
	}
	if n.agent != nil {
		n.agent.Kill(errors.New("the settings changed")) // the next one begins an epoch if it must
	}
	s.stack, n.model, n.gateway = stack, model, gateway
	n.settings.Profile, n.settings.MaxTurns, n.settings.MaxCost = set.Profile, set.MaxTurns, set.MaxCost
	s.console.warn(endpoint.Warnings()...)
	s.console.emit(api.Event{Type: api.EventSession, Session: &info})
	return nil
}
