// Package ports joins the sandbox's localhost to the user's, one granted port at
// a time. It runs in the shell's worker and decides nothing: the supervisor
// opens only the ports that the user named.
package ports

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"syscall"
	"time"

	"bulkhead/workers/internal/forward"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/link"
	"bulkhead/workers/sdk/wire"
)

// Worker is the ports' part of the shell's worker.
func Worker() sdk.Worker {
	return sdk.Worker{
		Tools: []sdk.Tool{sdk.NewService(wire.ToolAllowPorts, allow)},
		Pipes: map[string]func(context.Context, json.RawMessage, *link.Pipe) error{wire.PipeDial: dial},
	}
}

// loopbacks are the addresses that localhost may stand for.
func loopbacks(port uint16) [2]string {
	number := strconv.Itoa(int(port))
	return [2]string{"127.0.0.1:" + number, "[::1]:" + number}
}

// allow offers the user's ports inside, for as long as the worker lives.
func allow(ctx context.Context, call sdk.Call, forwards []wire.Forward) (struct{}, error) {
	ctx = context.WithoutCancel(ctx)
	var plain net.ListenConfig
	plain.SetMultipathTCP(false) // a sandbox on a shared localhost refuses it
	for _, f := range forwards {
		for i, address := range loopbacks(f.Listen) {
			listener, err := plain.Listen(ctx, "tcp", address)
			if err == nil {
				go serve(ctx, listener, call.Dial, f.Target)
			} else if i == 0 && errors.Is(err, syscall.EPERM) {
				return struct{}{}, fmt.Errorf("cannot open port %d in the sandbox, which lets commands use no port but their proxy's\n"+
					"In the place of --allow-port, --allow-host localhost:%d lets them reach it through the proxy.", f.Listen, f.Target)
			} else if i == 0 { // a machine may have no IPv6
				return struct{}{}, fmt.Errorf("cannot open port %d in the sandbox: %w\nGive it another number there, as in --allow-port %d:%d",
					f.Listen, errors.Unwrap(err), 10000+f.Listen%10000, f.Target)
			}
		}
	}
	return struct{}{}, nil
}

func serve(ctx context.Context, listener net.Listener, dial sdk.Dialer, target uint16) {
	for {
		inside, err := listener.Accept()
		if err != nil { // out of descriptors, for now
			time.Sleep(100 * time.Millisecond)
			continue
		}
		go func() {
			defer inside.Close()
			outside, err := forward.Dial(ctx, dial, "localhost:"+strconv.Itoa(int(target)))
			if err != nil {
				_ = inside.(*net.TCPConn).SetLinger(0) // a reset, which no client takes for an empty answer
				return
			}
			defer outside.Close()
			_ = splice(inside, outside)
		}()
	}
}

// dial joins a pipe to a server that a command runs.
func dial(ctx context.Context, args json.RawMessage, pipe *link.Pipe) error {
	var port uint16
	if err := json.Unmarshal(args, &port); err != nil {
		return err
	}
	if slices.Contains(own(), port) {
		return fmt.Errorf("port %d is Bulkhead's own", port)
	}
	for _, address := range loopbacks(port) {
		if server, err := new(net.Dialer).DialContext(ctx, "tcp", address); err == nil {
			defer server.Close()
			defer context.AfterFunc(ctx, func() { server.Close() })()
			return splice(server, pipe)
		}
	}
	return fmt.Errorf("nothing listens on port %d in the sandbox", port)
}

// splice copies both ways, and passes on the end of each. It returns when both
// have ended, or when one fails.
func splice(local net.Conn, remote io.ReadWriter) error {
	incoming := make(chan error, 1)
	go func() {
		err := pass(local, remote)
		if err != nil { // what local has already said must still get out
			_ = local.SetReadDeadline(time.Now().Add(time.Second))
		}
		incoming <- err
	}()
	if err := pass(remote, local); err != nil {
		return err
	}
	return <-incoming
}

func pass(to io.Writer, from io.Reader) error {
	if _, err := io.Copy(to, from); err != nil {
		return err
	}
	if half, ok := to.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return io.EOF
}
