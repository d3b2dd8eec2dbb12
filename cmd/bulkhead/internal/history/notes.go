package history

import (
	"fmt"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

func note(format string, args ...any) []api.Event {
	return []api.Event{{Type: EventNote, Text: fmt.Sprintf(format, args...)}}
}

func orderNotes(order relayed.Order) []api.Event {
	switch {
	case order.Compact != nil:
		return note("%s", strings.TrimSpace("/compact "+*order.Compact))
	case order.Goal != nil && *order.Goal == "":
		return note("/goal clear")
	case order.Goal != nil:
		return note("/goal %s", *order.Goal)
	}
	return nil
}

type hook struct {
	Name  string `json:"name"`
	Block bool   `json:"block"`
	Text  string `json:"text"`
}

func (h hook) notes() []api.Event {
	switch {
	case h.Block:
		return note("the hook %s objected: %.*s", h.Name, noteRunes, h.Text)
	case h.Text != "":
		return note("the hook %s added: %.*s", h.Name, noteRunes, h.Text)
	}
	return nil
}

// withoutSilent drops the calls that the agent added and that came to nothing, with their results.
func withoutSilent(all []Moment) []Moment {
	calls, silent := map[string]*api.Call{}, map[string]bool{}
	var checked show.Checked
	for _, m := range all {
		if m.Type == api.EventCall {
			calls[m.Call.ID] = m.Call
		} else if m.Type == api.EventResult && calls[m.Call.ID] != nil {
			silent[m.Call.ID] = show.Silent(*calls[m.Call.ID], checked.News(*calls[m.Call.ID], *m.Result))
		}
	}
	return slices.DeleteFunc(all, func(m Moment) bool { return m.Call != nil && silent[m.Call.ID] })
}
