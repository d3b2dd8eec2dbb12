package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/bots"
)

const (
	// askTime outlasts the supervisor's own limit on a worker.
	askTime = 3 * time.Minute
	// maxAsked is how many requests fill a supervisor's ledger. Polling alone takes about a day for that.
	maxAsked = 2000
)

// errRenewed ends the listening of a supervisor whose ledger is full. What it had heard and not told comes again.
var errRenewed = errors.New("the chat workers are being started anew")

// asker passes a request to a service's worker. Whatever goes wrong is the answer's Fault.
type asker func(ctx context.Context, ask bots.Ask) bots.Answer

// line is the one supervisor of the chat workers. It has no session, and is started again when it has ended or its ledger is full.
type line struct {
	connect func() (host.Supervisor, error)
	log     *slog.Logger
	running sync.WaitGroup

	mu         sync.Mutex
	closed     bool
	supervisor host.Supervisor
	// serial counts this supervisor's requests.
	serial  int
	waiting map[int]waiter
	// rejected outlasts the workers, so that a new one does not try a bad token again.
	rejected map[bots.Service]*bots.Fault
}

// waiter is a request that is out. Only one that listens can be made again with no harm.
type waiter struct {
	answered chan api.Consulted
	listens  bool
}

func (l *line) to(service bots.Service) asker {
	return func(ctx context.Context, ask bots.Ask) bots.Answer {
		answer, err := l.ask(ctx, service, ask)
		for errors.Is(err, errRenewed) {
			answer, err = l.ask(ctx, service, ask)
		}
		if fault, ok := errors.AsType[*bots.Fault](err); ok {
			return bots.Answer{Fault: fault}
		} else if err != nil {
			return bots.Answer{Fault: &bots.Fault{Kind: bots.Passing, Text: err.Error()}}
		}
		if fault := answer.Fault; fault != nil {
			fault.Text, fault.Wait = fmt.Sprintf("%.1000s", fault.Text), min(max(fault.Wait, 10*time.Millisecond), 24*time.Hour)
			if fault.Kind == bots.Rejected {
				l.mu.Lock()
				defer l.mu.Unlock()
				l.rejected[service] = fault
			}
		}
		return answer
	}
}

func (l *line) ask(ctx context.Context, service bots.Service, ask bots.Ask) (answer bots.Answer, _ error) {
	if ctx.Err() != nil {
		return answer, ctx.Err()
	}
	supervisor, id, answered, err := l.reserve(service, ask.Listen != nil)
	if err != nil {
		return answer, err
	}
	args, _ := json.Marshal(ask) // it is only text
	supervisor.Send(api.Request{Consult: &api.Consult{ID: id, Service: service.Worker(), Args: args}})
	ctx, cancel := context.WithTimeout(ctx, askTime)
	defer cancel()
	select {
	case <-ctx.Done():
		return answer, ctx.Err()
	case consulted, ok := <-answered:
		if !ok {
			return answer, errRenewed
		} else if consulted.Error != "" {
			return answer, errors.New(consulted.Error)
		}
		return answer, json.Unmarshal(consulted.Data, &answer)
	}
}

func (l *line) reserve(service bots.Service, listens bool) (_ host.Supervisor, id int, _ chan api.Consulted, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if fault := l.rejected[service]; fault != nil {
		return nil, 0, nil, fault
	} else if l.closed {
		return nil, 0, nil, &bots.Fault{Kind: bots.Refused, Text: "the server is stopping"}
	}
	if l.supervisor == nil {
		supervisor, err := l.connect()
		if err != nil {
			return nil, 0, nil, err
		}
		l.supervisor, l.serial, l.waiting = supervisor, 0, map[int]waiter{}
		supervisor.Send(api.Request{Explain: new(service.Worker())})
		l.running.Go(func() { l.hear(supervisor) })
	}
	l.serial++
	l.waiting[l.serial] = waiter{make(chan api.Consulted, 1), listens}
	return l.supervisor, l.serial, l.waiting[l.serial].answered, nil
}

// hear lasts as long as the supervisor is of use, and then fails the requests that are left.
func (l *line) hear(supervisor host.Supervisor) {
	err := l.route(supervisor)
	if errors.Is(err, errRenewed) {
		return
	}
	l.mu.Lock()
	for _, w := range l.waiting {
		w.answered <- api.Consulted{Error: err.Error()}
	}
	closing := l.closed
	l.supervisor, l.waiting = nil, nil
	l.mu.Unlock()
	if !closing {
		supervisor.Close()
	}
}

func (l *line) route(supervisor host.Supervisor) error {
	for e := range supervisor.Events() {
		switch {
		case e.Error != nil: // it could not set up its sandboxes
			return e.Error
		case e.Type == api.EventWarning:
			l.log.Warn(e.Text)
		case e.Explanation != nil:
			if weak := show.Weakness(e.Explanation.Sandbox); weak != "" {
				l.log.Warn("for the chat workers, " + weak)
			}
		case e.Consulted != nil:
			if l.deliver(*e.Consulted) {
				return errRenewed
			}
		}
	}
	return supervisor.Err()
}

// deliver passes an answer on. It then ends a supervisor whose ledger is full, unless a message is on its way, and reports whether it did.
func (l *line) deliver(answer api.Consulted) (ended bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w, ok := l.waiting[answer.ID]; ok {
		w.answered <- answer
		delete(l.waiting, answer.ID)
	}
	if l.serial < maxAsked || l.closed {
		return false
	}
	for _, w := range l.waiting {
		if !w.listens {
			return false
		}
	}
	l.supervisor.Close() // under the lock, so that two never listen at once
	for _, w := range l.waiting {
		close(w.answered)
	}
	l.supervisor, l.waiting = nil, nil
	return true
}

// renew is close, after which the next request starts another supervisor.
func (l *line) renew() {
	l.close()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = false
}

func (l *line) close() {
	l.mu.Lock()
	supervisor := l.supervisor
	l.closed = true
	l.mu.Unlock()
	if supervisor != nil {
		supervisor.Close()
	}
	l.running.Wait()
}

// backoff is the pause after the nth failure in a row: about half a second after the first, doubling up to two minutes.
func backoff(failures int) time.Duration {
	most := min(time.Second/2<<min(max(failures, 1)-1, 10), 2*time.Minute)
	return most - rand.N(most/4)
}

// pause reports whether that time passed before ctx ended.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}
