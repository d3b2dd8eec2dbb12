package airgap

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"

	"bulkhead/airgap/internal/keeper"
	"bulkhead/airgap/internal/resume"
	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
	"bulkhead/workers/sdk/wire"
)

const (
	// answering is how long a keeper may take to answer a greeting.
	answering = 20 * time.Second
	// maxNotes is how many warnings a keeper may give in its life.
	maxNotes = 64
)

// link is the way to one keeper, over any number of connections.
type link struct {
	target  Target
	connect connector
	tell    func(sandbox.RemoteNews)
	id      string
	hello   keeper.Greeting

	stream *resume.Stream
	guard  *guard
	mux    *yamux.Session
	keeper *launcher.Launcher
	chosen atomic.Bool

	// life's cause says why the link is over. done closes once no ssh is left.
	life context.Context
	end  context.CancelCauseFunc
	done chan struct{}
	// telling keeps news from following the last.
	telling sync.Mutex
}

// open logs in and starts a keeper. It does not wait for the keeper's answer, so the first request travels with the greeting.
func open(ctx context.Context, target Target, grace time.Duration, connect connector, tell func(sandbox.RemoteNews)) (*link, error) {
	l := &link{target: target, connect: connect, tell: tell, id: rand.Text()[:12], stream: resume.New(), done: make(chan struct{}),
		hello: keeper.Greeting{Build: wire.Build(), Secret: rand.Text(), Grace: grace}}
	tell(sandbox.RemoteNews{State: sandbox.Connecting})
	conn, err := connect(ctx, keeper.New, l.id)
	if err != nil {
		return nil, err
	}
	l.life, l.end = context.WithCancelCause(context.Background())
	l.greet(conn)
	first := &awaited{connection: conn, answered: make(chan struct{})}
	l.stream.Attach(first)
	config := launcher.MuxConfig()
	config.MaxStreamWindowSize = channelWindow
	l.guard = newGuard(l.stream)
	if l.mux, err = yamux.Client(l.guard, config); err != nil {
		return nil, errors.Join(err, l.stream.Close())
	}
	l.keeper = launcher.Over(l.mux)
	l.watch()
	go l.live(first)
	return l, nil
}

// awaited is a connection that may be written to before the keeper's answer has been read.
type awaited struct {
	connection
	answered chan struct{}
}

func (a *awaited) Read(p []byte) (int, error) {
	<-a.answered
	return a.connection.Read(p)
}

// live runs the link from its first answer to its end.
func (l *link) live(first *awaited) {
	defer close(l.done)
	err := answer(l.life, first.connection)
	if err == nil {
		l.say(sandbox.RemoteNews{State: sandbox.Up})
	} else {
		l.end(fmt.Errorf("cannot start on %s: %w", l.target.Host, err))
		_ = first.Close()
	}
	close(first.answered)
	if err == nil {
		l.lose(l.maintain(first.connection))
	}
	_ = l.stream.Close()
	_ = l.mux.Close()
}

func (l *link) greet(conn connection) {
	l.hello.Serial++
	_ = keeper.WriteLine(conn, l.hello) // the answer, or the lack of one, says more
}

// refusal is a keeper's no.
type refusal string

func (r refusal) Error() string { return string(r) }

// answer reads the keeper's answer to a greeting.
func answer(ctx context.Context, conn connection) error {
	ctx, cancel := context.WithTimeoutCause(ctx, answering, errors.New("its keeper does not answer"))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	answer, err := keeper.ReadLine[keeper.Answer](conn)
	switch {
	case !stop():
		return context.Cause(ctx)
	case errors.Is(err, keeper.ErrGarbled):
		return refusal(err.Error())
	case err != nil:
		return whyCut(conn)
	case answer.Refused != "":
		return refusal(plain(answer.Refused))
	}
	return nil
}

func whyCut(conn connection) error {
	if err := conn.Err(); err != nil {
		return err
	}
	return errors.New("the connection closed")
}

// watch passes on the keeper's warnings. How the link stands is not the keeper's to say.
func (l *link) watch() {
	control, err := l.mux.Open()
	if err == nil {
		_, err = l.mux.Open() // every request has two channels
	}
	if err != nil || json.NewEncoder(control).Encode(launcher.Request{Watch: true}) != nil {
		return // the link is over, as the next request finds
	}
	go func() {
		lines := bufio.NewScanner(control)
		for range maxNotes {
			var reply struct{ News struct{ Text string } }
			if !lines.Scan() || json.Unmarshal(lines.Bytes(), &reply) != nil {
				return
			} else if reply.News.Text != "" {
				l.say(sandbox.RemoteNews{State: sandbox.Note, Text: reply.News.Text})
			}
		}
	}()
}

func (l *link) say(news sandbox.RemoteNews) {
	l.telling.Lock()
	defer l.telling.Unlock()
	if l.life.Err() == nil {
		l.tell(news)
	}
}

// lose reports the end of the link before any request fails of it.
func (l *link) lose(why error) {
	l.telling.Lock()
	defer l.telling.Unlock()
	if l.life.Err() == nil {
		l.tell(sandbox.RemoteNews{State: sandbox.Lost, Text: why.Error()})
		l.end(fmt.Errorf("the link to %s was lost: %w", l.target.Host, why))
	}
}

func (l *link) close() {
	l.end(errClosed)
	<-l.done
}

func (l *link) choose(ctx context.Context, mode string, q sandbox.Query) (sandbox.Facts, error) {
	var facts sandbox.Facts
	view, err := l.keeper.Choose(ctx, mode, q)
	if err == nil {
		facts, err = sandbox.FactsOf(view)
	}
	if err != nil {
		err = l.failed(ctx, err)
	} else if err = vet(&facts, mode); err != nil {
		err = fmt.Errorf("%s describes itself wrongly: %w", l.target.Host, err)
	}
	// Whatever its answer, the keeper has forgotten the last choice.
	if l.chosen.Store(err == nil); err != nil {
		return sandbox.Facts{}, err
	}
	return facts, nil
}

// failed explains a request's error. On a live link, one that is no refusal comes from an answer that could not be read.
func (l *link) failed(ctx context.Context, err error) error {
	if _, refused := errors.AsType[*launcher.Refusal](err); err != nil && !refused && ctx.Err() == nil {
		err = fmt.Errorf("%s answered in a way that Bulkhead does not know", l.target.Host)
	}
	return l.explain(err)
}

// explain bounds an error that the host may have worded, or says what became of the link.
func (l *link) explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if refused, ok := errors.AsType[*launcher.Refusal](err); ok {
		said := hostError{text: plain(err.Error())}
		if refused.Unavailable {
			said.unavailable = &sandbox.Unavailable{Backend: l.target.Host, Reason: said.text}
		}
		return said
	}
	if l.mux.IsClosed() || l.stream.Status().State == resume.Ended {
		<-l.life.Done()
		return context.Cause(l.life)
	}
	return hostError{text: plain(err.Error())}
}
