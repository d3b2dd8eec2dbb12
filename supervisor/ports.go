package supervisor

import (
	"context"
	"fmt"
	"io"
	"net"

	"golang.org/x/sync/errgroup"

	"bulkhead/policy"
	"bulkhead/sandbox/terms"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/workers/sdk/link"
	"bulkhead/workers/sdk/wire"
)

// kindPort records a connection to a published port, as a wire.Forward.
const kindPort ledger.Kind = "port"

// ports are those that the user opened, either way.
type ports struct {
	allowed, published []wire.Forward
	// running has the listeners and their connections, which stop ends.
	running errgroup.Group
	stop    []func()
}

// openPorts opens the published ports on the user's loopback, and announces them.
func (w *site) openPorts(ctx context.Context) error {
	shared, walled := !w.facts().OwnLoopback, w.facts().Isolation.Strength != terms.None
	for _, f := range w.settings.AllowPort {
		if shared && walled && f.Listen == f.Target {
			return usage(fmt.Errorf("this sandbox shares your localhost's port numbers, so %d is taken in it too\nGive it another number inside: --allow-port %d:%[1]d", f.Target, 10000+f.Target%10000))
		} else if walled || f.Listen != f.Target {
			w.ports.allowed = append(w.ports.allowed, f)
		}
	}
	w.ports.published = w.settings.PublishPort
	w.ports.running.SetLimit(egressChannels + len(w.ports.published))
	for _, f := range w.ports.published {
		if shared && f.Listen == f.Target {
			w.console.warn(fmt.Sprintf("port %d needs no publishing: commands here listen on your own localhost", f.Target))
			continue
		}
		listener, err := net.Listen("tcp4", fmt.Sprint("127.0.0.1:", f.Listen))
		if err != nil {
			return usage(fmt.Errorf("cannot publish port %d: %w\nStop what uses it, or choose another number: --publish-port %d:%[1]d", f.Target, err, 10000+(f.Listen+1)%10000))
		}
		ctx, cancel := context.WithCancel(ctx)
		w.ports.stop = append(w.ports.stop, func() { cancel(); listener.Close() })
		w.ports.running.Go(func() error {
			for {
				client, err := listener.Accept()
				if err != nil {
					return err
				}
				w.ports.running.Go(func() error { return w.publish(ctx, client.(*net.TCPConn), f) })
			}
		})
		w.console.warn(fmt.Sprintf("the sandbox's port %d is open at %s, to every program on this machine", f.Target, listener.Addr()))
	}
	return nil
}

// publish joins one of the user's connections to the shell that is running. It starts none.
func (w *site) publish(ctx context.Context, client *net.TCPConn, f wire.Forward) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { client.Close() })
	shell := w.pool.Live(policy.Shell().Worker)
	if err := record(w, ledger.Supervisor, kindPort, "", f); err != nil || shell == nil {
		return err
	}
	pipe, err := shell.Pipe(ctx, link.PipeStart{Name: wire.PipeDial, Args: fmt.Append(nil, f.Target)})
	if err != nil {
		return err
	}
	var both errgroup.Group
	half := func(to io.Writer, from io.Reader, done func() error) error {
		if _, err := io.Copy(to, from); err != nil && err != io.EOF { //nolint:errorlint // A pipe that has ended says just this, and may have more to read.
			cancel()
		}
		return done()
	}
	both.Go(func() error { return half(pipe, client, pipe.CloseWrite) })
	both.Go(func() error { return half(client, pipe, client.CloseWrite) })
	return both.Wait()
}

// equip tells a new shell of its walls, and has it offer the allowed ports.
func (w *site) equip(ctx context.Context, plan pool.Plan, shell *pool.Worker) error {
	facts := w.facts()
	walls := wire.Walls{Sandboxed: facts.Isolation.Strength != terms.None, OwnLoopback: facts.OwnLoopback, Published: w.ports.published}
	_, err := serviceOn[struct{}](ctx, w, shell, plan.Scope, wire.ToolWalls, walls)
	if err == nil && w.ports.allowed != nil {
		_, err = serviceOn[struct{}](ctx, w, shell, wire.Scope{}, wire.ToolAllowPorts, w.ports.allowed)
	}
	return err
}

func (w *site) closePorts() {
	for _, stop := range w.ports.stop {
		stop()
	}
	_ = w.ports.running.Wait() // each has ended its own connection
}
