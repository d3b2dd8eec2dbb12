package tui

import (
	"context"
	"encoding/json"
	"errors"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// order is a turn with no prompt, for which a slash command waits.
type order struct {
	news []relayed.News
	done bool
	give func([]relayed.News, error)
}

func goalOrder(goal string) json.RawMessage {
	if goal == "" {
		return nil
	}
	return relayed.Order{Goal: &goal}.JSON()
}

func (m *model) beginOrder(what relayed.Order, give func([]relayed.News, error)) {
	switch {
	case m.session.phase != ready:
		give(nil, errNoSupervisor)
	case m.busy():
		give(nil, errors.New("a turn is already running"))
	default:
		m.beginTurn()
		m.turn.order = &order{give: give}
		m.do(send{Order: what.JSON()})
	}
}

func (o *order) hear(e api.Event) {
	if e.Type == api.EventNews {
		o.news = append(o.news, show.NewsIn(e))
	}
	o.done = e.Done != nil && e.Done.Stop == wire.StopDone
}

// close answers the command. The transcript says why a turn did not finish.
func (o *order) close() {
	if o.done {
		o.give(o.news, nil)
	} else {
		o.give(nil, context.Canceled)
	}
}

func (m *model) news(e api.Event) {
	t, news := m.turn, show.NewsIn(e)
	if e.Agent == "" {
		if s := &m.session; news.Compacted != nil { // the latest request was the summary's, with all the history
			s.latest = wire.Usage{InputTokens: max(0, news.Compacted.After), Window: s.latest.Window}
		}
		if t.compacting = news.Compacting; t.compacting && (t.past || !m.look.plain()) {
			return // the live line says it
		}
	}
	if lines := m.view.News(e); lines != nil {
		m.say(lines)
	}
}

func (m *model) boardChanged(board relayed.Board) {
	s := &m.session
	if lines := m.view.Tasks(show.Tasks(s.board.Tasks, board.Tasks)); lines != nil {
		m.say(lines)
	}
	s.board, m.turn.boarded = board, true
}
