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

// askTime outlasts the supervisor's own limit on a worker.
const askTime = 3 * time.Minute

// asker passes a request to a service's worker. Whatever goes wrong is the answer's Fault.
type asker func(ctx context.Context, ask bots.Ask) bots.Answer

// line is the one supervisor of the chat workers. It has no session, and is started again when it has ended.
type line struct {
	connect func() (host.Supervisor, error)
	log     *slog.Logger
	running sync.WaitGroup

	mu         sync.Mutex
	closed     bool
	supervisor host.Supervisor
	serial     int
	waiting    map[int]chan api.Consulted
	// rejected outlasts the workers, so that a new one does not try a bad token again.
	rejected map[bots.Service]*bots.Fault
}

func (l *line) to(service bots.Service) asker {
	return func(ctx context.Context, ask bots.Ask) bots.Answer {
		answer, err := l.ask(ctx, service, ask)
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
	supervisor, id, answered, err := l.reserve(service)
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
	case consulted := <-answered:
		if consulted.Error != "" {
			return answer, errors.New(consulted.Error)
		}
		return answer, json.Unmarshal(consulted.Data, &answer)
	}
}

func (l *line) reserve(service bots.Service) (_ host.Supervisor, id int, _ chan api.Consulted, _ error) {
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
		l.supervisor, l.waiting = supervisor, map[int]chan api.Consulted{}
		supervisor.Send(api.Request{Explain: new(service.Worker())})
		l.running.Go(func() { l.hear(supervisor) })
	}
	l.serial++
	l.waiting[l.serial] = make(chan api.Consulted, 1)
	return l.supervisor, l.serial, l.waiting[l.serial], nil
}

// hear lasts as long as the supervisor is of use, and then fails the requests that are left.
func (l *line) hear(supervisor host.Supervisor) {
	err := l.route(supervisor)
	l.mu.Lock()
	for _, answered := range l.waiting {
		answered <- api.Consulted{Error: err.Error()}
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
			l.mu.Lock()
			if answered := l.waiting[e.Consulted.ID]; answered != nil {
				answered <- *e.Consulted
				delete(l.waiting, e.Consulted.ID)
			}
			l.mu.Unlock()
		}
	}
	return supervisor.Err()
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
