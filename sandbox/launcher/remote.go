package launcher

import (
	"context"
	"encoding/json"
	"net"
	"time"

	"github.com/hashicorp/yamux"

	"bulkhead/sandbox/terms"
)

// NoticeTime is the longest that a launcher takes to report that its link is down.
const NoticeTime = 6 * time.Second

// NewRemote returns a launcher whose workers run on the host that remote names, or here if it names none. tell hears each sandbox.RemoteNews.
func NewRemote(program string, remote Remote, tell func(json.RawMessage)) *Launcher {
	return &Launcher{program: program, remote: remote, tell: tell}
}

// Over returns the client of a launcher that is already running. Choose and Start are all that it may be asked.
func Over(mux *yamux.Session) *Launcher { return &Launcher{mux: mux} }

// watch follows the link for as long as this launcher's process lives. l.mu is held.
func (l *Launcher) watch(ctx context.Context) error {
	p, err := l.open()
	if err == nil {
		_, err = p.ask(ctx, Request{Watch: true})
	}
	if err != nil {
		return err
	}
	go func(mux *yamux.Session) {
		defer l.down.Store(nil)
		for reply, err := p.next(); err == nil && reply.News != nil; reply, err = p.next() {
			if reply.Link == terms.Up {
				l.upSince.Store(new(time.Now()))
				l.down.Store(nil)
			} else if reply.Link != terms.Note {
				l.down.Store(mux)
			}
			l.tell(reply.News)
			if reply.Link == terms.Lost || l.leaving.Load() && l.down.Load() != nil {
				_ = mux.Close()
			}
		}
	}(l.mux)
	return nil
}

// Leave says that nobody will wait for the link any more: if it is down, now or later, all that waits for it fails.
func (l *Launcher) Leave() {
	l.leaving.Store(true)
	if mux := l.down.Load(); mux != nil {
		_ = mux.Close()
	}
}

// Save waits until a pod's changes are on this machine. The launcher tells of a failure as news. l may be nil.
func (l *Launcher) Save() {
	if l != nil && l.remote.Target == Pod {
		if p, err := l.request(context.Background(), Request{Save: true}); err == nil {
			p.close()
		}
	}
}

// Within is context.WithTimeoutCause, but the time starts again when a link that was down comes back. l may be nil.
func (l *Launcher) Within(ctx context.Context, limit time.Duration, cause error) (context.Context, func()) {
	if l == nil || l.remote.Target == "" {
		return context.WithTimeoutCause(ctx, limit, cause)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for limit += NoticeTime; ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-time.After(limit):
				if since := l.upSince.Load(); l.down.Load() == nil && (since == nil || time.Since(*since) >= limit) {
					cancel(cause)
				}
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// Dial connects to HOST:PORT from the workers' machine, which resolves the name.
func (l *Launcher) Dial(ctx context.Context, address string) (net.Conn, error) {
	p, err := l.request(ctx, Request{Dial: address})
	if err != nil {
		return nil, err
	}
	return dialled{closingBothWays{p.stream}, p}, nil
}

// dialled is a connection that ends with its control channel.
type dialled struct {
	net.Conn
	p *process
}

func (d dialled) CloseWrite() error { return d.p.stream.Close() }

func (d dialled) Close() error {
	d.p.Kill()
	return d.Conn.Close()
}
