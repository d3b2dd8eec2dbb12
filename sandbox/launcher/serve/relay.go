package serve

import (
	"context"
	"io"
	"net"
	"time"
)

// relayWorker copies both ways, until the worker's last byte is sent or the
// supervisor closes its end. It has no time limit, since a link may be down for long.
func relayWorker(stream io.ReadWriteCloser, data net.Conn) {
	go func() {
		pour(stream, data) // a worker that no longer reads may have last words
		_ = data.SetWriteDeadline(time.Now())
		_ = stream.Close()
	}()
	_, _ = io.Copy(data, stream)
	_ = data.Close()
}

// lingering is how long a connection that the supervisor has closed may take over its last bytes.
const lingering = time.Minute

// relayConnection copies both ways, passing each half-close on, until ctx ends.
func relayConnection(ctx context.Context, conn, data net.Conn) {
	defer conn.Close()
	go func() {
		pour(data, conn)
		_ = data.Close()
	}()
	context.AfterFunc(ctx, func() {
		_ = data.SetWriteDeadline(time.Now())
		_ = conn.SetWriteDeadline(time.Now().Add(lingering))
	})
	pour(conn, data)
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
	<-ctx.Done()
}

// pour reads from to its end, and drops what to no longer takes.
func pour(to io.Writer, from io.Reader) {
	if _, err := io.Copy(to, from); err != nil {
		_, _ = io.Copy(io.Discard, from)
	}
}
