package tui

import (
	"bufio"
	"os"
	"time"

	"bulkhead/supervisor/api"
)

const (
	// frameTime is the least time between two batches of events.
	frameTime = 16 * time.Millisecond
	// maxBatch keeps a flood of events from holding up a key.
	maxBatch = 256
)

// Supervisor is the part of *client.Client that the interface needs.
type Supervisor interface {
	Send(api.Request)
	Events() <-chan api.Event
	Err() error
	Close()
}

// What a link tells the model. Each names its link, since an old one may still be heard.
type (
	eventsMsg struct {
		link   int
		events []api.Event
	}
	diedMsg struct {
		link int
		err  error
	}
	// logMsg is a line of the supervisor's standard error.
	logMsg string
)

// link is one supervisor. Requests reach it in order, and never block their sender for long.
type link struct {
	requests chan api.Request
	// closed ends when the supervisor and its workers are gone.
	closed chan struct{}
}

// connect starts a supervisor, once the one before has let go of its session.
func (p *program) connect(id int, flags api.Flags) {
	before, l := p.link, &link{requests: make(chan api.Request, 1024), closed: make(chan struct{})}
	p.link = l
	p.spawn(func() {
		defer close(l.closed)
		before.close()
		supervisor, err := p.start(flags)
		if err != nil {
			p.tea.Send(diedMsg{id, err})
			for range l.requests {
			}
			return
		}
		defer supervisor.Close()
		p.spawn(func() {
			coalesce(supervisor.Events(), func(events []api.Event) { p.tea.Send(eventsMsg{id, events}) })
			p.tea.Send(diedMsg{id, supervisor.Err()})
		})
		for request := range l.requests {
			supervisor.Send(request)
		}
	})
}

func (p *program) start(flags api.Flags) (Supervisor, error) {
	logs, stderr, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	p.spawn(func() {
		defer logs.Close()
		for lines := bufio.NewReader(logs); ; {
			line, _, err := lines.ReadLine()
			if err != nil {
				return
			}
			p.tea.Send(logMsg(line))
		}
	})
	return p.Connect(flags, stderr)
}

func (l *link) close() {
	if l != nil {
		close(l.requests)
		<-l.closed
	}
}

// coalesce delivers an event at once if a frame has passed since the last
// delivery, and otherwise with all that arrive in the rest of that frame.
func coalesce(events <-chan api.Event, deliver func([]api.Event)) {
	var last time.Time
	for first := range events {
		batch := []api.Event{first}
		due := time.NewTimer(time.Until(last.Add(frameTime)))
		for open := true; open && len(batch) < maxBatch; {
			var event api.Event
			select {
			case event, open = <-events:
				if open {
					batch = append(batch, event)
				}
			case <-due.C:
				open = false
			}
		}
		last = time.Now()
		deliver(batch)
	}
}
