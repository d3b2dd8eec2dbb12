// Package airgap runs workers on another host, through the system's ssh used as
// a pipe. It trusts that host no more than a worker.
//
// A Backend speaks the launcher's protocol to a keeper there, over a stream that
// outlives its ssh. While the link is down everything waits, and nothing is lost
// or doubled. Silence is reported within 4 s. The Backend then logs in again, at
// most 4 s apart, until the grace period ends or a login is refused; a silent ssh
// is kept meanwhile, in case it comes back first.
//
// The host cannot open a channel or send a ping. A reply of its has at most
// 2 MiB and 32,768 items, a message 4 KiB, a channel 2 MiB unread, and all
// channels together 256 MiB. Past a limit the link is lost.
package airgap

import (
	"context"
	"errors"
	"net"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"

	"bulkhead/airgap/internal/keeper"
	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/launcher/serve"
)

// IfAsked makes this process the laptop's launcher for a remote host, or that
// host's relay or keeper, and does not return, if its arguments say so.
// The worker program calls it before confine.Enter.
func IfAsked() {
	keeper.IfAsked()
	if len(os.Args) == 2 && os.Args[1] == launcher.RemoteRole {
		launch(&Backend{})
		os.Exit(0)
	}
}

// launch serves a supervisor with b, until its stream ends.
func launch(b *Backend) {
	// The terminal's signals are for the supervisor, which may still need the host.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGHUP, syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	var (
		mu     sync.Mutex
		remote *launcher.Remote
		inPod  atomic.Bool
	)
	// The least window, since what queues here delays a worker's other traffic.
	server := &serve.Server{Window: 256 << 10}
	server.Dial = func(ctx context.Context, address string) (net.Conn, error) {
		if inPod.Load() {
			return nil, errors.New("a pod has no network, so allow_from_remote does not work there")
		}
		return b.Dial(ctx, address)
	}
	pod := &serve.Optional{Tell: server.Tell}
	defer pod.Close()
	b.Tell, server.Save = server.Tell, pod.Save
	server.Choose = func(ctx context.Context, c launcher.Choice) (sandbox.Backend, sandbox.Facts, error) {
		if c.Remote != nil && c.Remote.Target == launcher.Pod {
			inPod.Store(true)
			return pod.Choose(ctx, c)
		}
		mu.Lock()
		defer mu.Unlock()
		if remote == nil && c.Remote != nil {
			remote, b.Remote, b.Worker, b.Environ = c.Remote, *c.Remote, c.Query.Program, c.Query.Environ
			b.writable = []string{c.Query.CacheDir}
		}
		if c.Remote == nil || *c.Remote != *remote {
			return nil, sandbox.Facts{}, errors.New("this launcher serves one remote host")
		}
		facts, err := b.choose(ctx, c.Mode, c.Query)
		return b, facts, err
	}
	go func() {
		server.Serve(serve.Stdio())
		stop()
	}()
	<-ctx.Done()
	b.Close()
}
