package airgap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/hashicorp/yamux"

	"bulkhead/airgap/internal/keeper"
	"bulkhead/airgap/internal/reach"
	"bulkhead/airgap/internal/resume"
	"bulkhead/sandbox"
)

const (
	// The pause between logins doubles from firstPause to lastPause.
	firstPause = 200 * time.Millisecond
	lastPause  = 4 * time.Second
	// patience is the further time that a silent connection has to itself, since a login may need the user.
	patience = time.Second
)

// maintain keeps the link up, and returns why that is no longer possible.
func (l *link) maintain(conn connection) (err error) {
	for since := (time.Time{}); err == nil; {
		switch status := l.stream.Status(); status.State {
		case resume.Ended:
			return l.whyEnded(status)
		case resume.Up:
			select {
			case <-status.Changed:
			case <-l.mux.CloseChan():
				return l.whyEnded(l.stream.Status())
			case <-l.life.Done():
				return context.Cause(l.life)
			}
		default:
			// A host that hangs up at once does not get logins as fast as it likes.
			o := outage{link: l, conn: conn, pause: max(0, firstPause-time.Since(since))}
			conn, err = o.mend()
			since = time.Now()
		}
	}
	return err
}

func (l *link) whyEnded(status resume.Status) error {
	goodbye := errors.Is(status.Err, io.EOF)
	if status.Err != nil && !goodbye {
		return status.Err
	}
	// It is closed or about to be, and gives the reason. A goodbye may be the host's answer to that.
	_, err := l.mux.Accept()
	err = cmp.Or(l.guard.refusedToOpen(), err)
	if goodbye && (errors.Is(err, io.EOF) || errors.Is(err, net.ErrClosed) || errors.Is(err, yamux.ErrSessionShutdown)) {
		return errors.New("its keeper was stopped")
	}
	return fmt.Errorf("%w: %w", resume.ErrProtocol, err)
}

// outage is one time that the link is down.
type outage struct {
	*link
	// conn is the connection that failed. A silent one may come back.
	conn  connection
	pause time.Duration
	// said is the last reason given, and barred why no more logins are tried.
	said   string
	barred error
}

// login is the outcome of one try.
type login struct {
	conn connection
	err  error
}

// mend returns the connection on which the link is up again.
func (o *outage) mend() (connection, error) {
	if o.stream.Status().State == resume.Silent {
		o.pause = patience
		o.down(errors.New("the host does not answer"))
	} else {
		o.down(whyCut(o.conn))
	}
	ctx, cancel := context.WithCancel(o.life)
	var trying chan login
	defer func() {
		if cancel(); trying != nil {
			if late := <-trying; late.conn != nil {
				_ = late.conn.Close()
			}
		}
	}()
	due := time.After(o.pause)
	for {
		status := o.stream.Status()
		switch {
		case status.State == resume.Up:
			o.say(sandbox.RemoteNews{State: sandbox.Up})
			return o.conn, nil
		case status.State == resume.Ended || o.mux.IsClosed():
			return nil, o.whyEnded(status)
		case status.Quiet >= o.hello.Grace:
			return nil, fmt.Errorf("it was out of reach for longer than the grace period of %v, after which it ends its sandboxes\nThe last fault: %s", o.hello.Grace, o.said)
		case status.State == resume.Cut && o.barred != nil:
			return nil, fmt.Errorf("cannot log in again: %w", o.barred)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-status.Changed:
		case <-time.After(min(o.hello.Grace-status.Quiet, time.Second)): // a timer does not count a laptop's sleep
		case <-due:
			if o.stream.Status().Quiet < o.hello.Grace {
				trying = make(chan login, 1)
				go func(result chan<- login) {
					conn, err := o.connect(ctx, keeper.Resume, o.id)
					result <- login{conn, err}
				}(trying)
			} else {
				due = time.After(firstPause)
			}
		case tried := <-trying:
			trying = nil
			err := o.rejoin(tried)
			if _, refused := errors.AsType[refusal](err); refused {
				return nil, err
			} else if failure, ok := errors.AsType[*reach.Failure](err); ok && !failure.Passing {
				o.barred = err
			} else if err != nil {
				o.pause = min(max(2*o.pause, firstPause), lastPause)
				due = time.After(o.pause)
			} else { // even if it has been cut again
				o.say(sandbox.RemoteNews{State: sandbox.Up})
				return o.conn, nil
			}
			o.down(err)
		}
	}
}

// rejoin moves the stream to a new login, if the keeper takes it.
func (o *outage) rejoin(tried login) error {
	if tried.err != nil {
		return tried.err
	}
	o.greet(tried.conn)
	if err := answer(o.life, tried.conn); err != nil {
		_ = tried.conn.Close()
		return err
	}
	o.conn = tried.conn
	o.stream.Attach(o.conn)
	return nil
}

// down tells the user each new reason.
func (o *outage) down(why error) {
	if why.Error() != o.said {
		o.said = why.Error()
		left := max(o.hello.Grace-o.stream.Status().Quiet, 0)
		o.say(sandbox.RemoteNews{State: sandbox.Down, Text: o.said, GraceSeconds: int(left.Round(time.Second).Seconds())})
	}
}
