package forward

import (
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"
)

// Join copies both ways until both have ended, and closes both. One side's end of input is passed on.
func Join(a, b net.Conn) {
	pour := func(to, from net.Conn) {
		if _, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, 64<<10)); err != nil {
			_, _ = a.Close(), b.Close()
		}
		_ = closeWrite(to)
	}
	var both sync.WaitGroup
	both.Go(func() { pour(a, b) })
	pour(b, a)
	both.Wait()
	_, _ = a.Close(), b.Close()
}

// serveHTTP serves one connection, and returns when it has ended.
func serveHTTP(conn net.Conn, handler http.Handler) {
	listener := &single{conn: conn, done: make(chan struct{})}
	var running sync.WaitGroup
	defer running.Wait()
	server := &http.Server{
		ReadHeaderTimeout: greetingTime, IdleTimeout: 2 * time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			running.Add(1)
			defer running.Done()
			handler.ServeHTTP(w, r)
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed || state == http.StateHijacked {
				close(listener.done)
			}
		},
	}
	_ = server.Serve(listener)
}

// single is a listener with one connection.
type single struct {
	conn  net.Conn
	taken bool
	done  chan struct{}
}

func (l *single) Accept() (net.Conn, error) {
	if l.taken {
		<-l.done
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.conn, nil
}

func (l *single) Addr() net.Addr { return l.conn.LocalAddr() }

func (*single) Close() error { return nil }
