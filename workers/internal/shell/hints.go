package shell

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/ports"
	"bulkhead/workers/internal/shell/denial"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// hints explains the sandbox's part in what a command did. It is silent until it has learnt the walls.
type hints struct {
	walls   atomic.Pointer[walls]
	watcher ports.Watcher
}

type walls struct {
	wire.Walls
	scope wire.Scope
}

func (h *hints) learn(_ context.Context, call sdk.Call, told wire.Walls) (struct{}, error) {
	h.walls.Store(&walls{told, call.Scope})
	return struct{}{}, nil
}

func (h *hints) known() walls {
	if w := h.walls.Load(); w != nil {
		return *w
	}
	return walls{}
}

// forModel returns notes for a result, which the console shows the user too.
func (h *hints) forModel(scope wire.Scope, outcome denial.Outcome) (notes []string) {
	for _, d := range denial.Explain(h.known().Walls, scope, outcome) {
		switch {
		case d.Unlikely:
		case d.Askable:
			notes = append(notes, "hint: "+d.Text+" The model can ask with request_access.")
		default:
			notes = append(notes, "hint: "+d.Text)
		}
	}
	for _, hint := range h.servers() {
		notes = append(notes, "hint: "+hint.Text)
	}
	return notes
}

func (h *hints) forUser(outcome denial.Outcome) (all []relayed.Hint) {
	w := h.known()
	for _, d := range denial.Explain(w.Walls, w.scope, outcome) {
		all = append(all, d.Hint)
	}
	return all
}

// servers names, once each, the ports that commands listen on and the user cannot reach.
func (h *hints) servers() (all []relayed.Hint) {
	w := h.known()
	if !w.OwnLoopback {
		return nil
	}
	for _, port := range h.watcher.Fresh() {
		if len(all) < 4 && !slices.ContainsFunc(w.Published, func(f wire.Forward) bool { return f.Target == port }) {
			all = append(all, relayed.Hint{Text: fmt.Sprintf(
				"a command listens on port %d, which only the sandbox can reach. --publish-port %[1]d opens it on the user's localhost.", port)})
		}
	}
	return all
}
