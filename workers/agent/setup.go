package agent

import (
	"cmp"
	"encoding/json"

	"bulkhead/workers/agent/internal/auto"
	"bulkhead/workers/agent/internal/models"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

const modeAgent = "agent"

// settings are those that concern the loop.
type settings struct {
	window      int64
	finishCheck bool
	// checked and servers are as in auto.Planner.
	checked func(path string) bool
	servers *auto.Servers
}

// setting is the value of the highest layer that has one.
func setting[T any](all wire.Settings, key string, value T) T {
	if layers := all[key]; len(layers) > 0 {
		_ = json.Unmarshal(layers[len(layers)-1].Value, &value) // it was checked when it was read
	}
	return value
}

// adopt takes a setup. If it calls for a new epoch, the next request begins one.
func (s *session) adopt(setup wire.Setup) {
	s.setup, s.settings = setup, settings{
		window: setting[int64](setup.Settings, "context_window", 0), finishCheck: setting(setup.Settings, "finish_check", true),
		checked: auto.Checked(setup.Settings["diagnostics"]), servers: s.settings.servers.Under(setup.Settings),
	}
	s.fingerprint = ""
	s.use(s.fallenBack && setup.Fallback != nil)
}

// use chooses the main model or the fallback.
func (s *session) use(fallback bool) {
	if s.fingerprint != "" && fallback == s.fallenBack {
		return
	}
	if s.model, s.fallenBack = s.setup.Model, fallback; fallback {
		s.model, s.reached = *s.setup.Fallback, false
	}
	s.info, s.fingerprint = models.Lookup(s.model), fingerprint(s.inUse())
}

// inUse is the setup with the model that is answering.
func (s *session) inUse() wire.Setup {
	setup := s.setup
	setup.Model = s.model
	return setup
}

// window is in tokens, and zero if it is not known. The setting is about the main model.
func (s *session) window() int64 {
	if s.fallenBack {
		return cmp.Or(int64(s.info.Context), s.settings.window)
	}
	return cmp.Or(s.settings.window, int64(s.info.Context))
}

func (s *session) mode() string { return cmp.Or(s.left.Mode, modeAgent) }

// board is empty if it cannot be read: a worker wrote it.
func (s *session) board() (board relayed.Board) {
	if json.Unmarshal(s.left.Board, &board) != nil {
		return relayed.Board{}
	}
	return board
}
