package chat

import (
	"encoding/json"
	"log/slog"
	"testing"

	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/bots"
)

// exchange stands for a supervisor. The test takes each request from it, and answers when it likes.
type exchange struct {
	asked  chan<- question
	events chan api.Event
	closed chan struct{}
}

type question struct {
	*exchange
	id int
}

func (x *exchange) Send(r api.Request) {
	if r.Consult != nil {
		x.asked <- question{x, r.Consult.ID}
	}
}
func (x *exchange) Events() <-chan api.Event { return x.events }
func (x *exchange) Err() error               { return nil }
func (x *exchange) Close()                   { close(x.closed); close(x.events) }

func (q question) answer() {
	q.events <- api.Event{Consulted: &api.Consulted{ID: q.id, Data: json.RawMessage("{}")}}
}

func TestAFullLedgerEndsItsSupervisorAndFailsNoRequest(t *testing.T) {
	asked, faults := make(chan question), make(chan *bots.Fault)
	l := &line{log: slog.New(slog.DiscardHandler), connect: func() (host.Supervisor, error) {
		return &exchange{asked, make(chan api.Event), make(chan struct{})}, nil
	}}
	defer l.close()
	send := func(service bots.Service, ask bots.Ask) question {
		go func() { faults <- l.to(service)(t.Context(), ask).Fault }()
		return <-asked
	}
	settle := func(q question) {
		t.Helper()
		q.answer()
		if fault := <-faults; fault != nil {
			t.Fatal(fault)
		}
	}
	listen := bots.Ask{Listen: &bots.Listen{}}
	quiet, post := send(bots.Discord, listen), send(bots.Telegram, bots.Ask{Post: &bots.Post{}})
	for range maxAsked {
		poll := send(bots.Telegram, listen)
		if settle(poll); poll.exchange != post.exchange {
			t.Fatal("the supervisor was replaced while a message was on its way")
		}
	}
	settle(post)
	again := <-asked
	select {
	case <-quiet.closed:
	default:
		t.Error("two supervisors listen at once")
	}
	if settle(again); again.exchange == quiet.exchange {
		t.Error("the same supervisor was asked again")
	}
}
