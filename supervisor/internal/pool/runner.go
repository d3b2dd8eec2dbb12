package pool

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"bulkhead/workers/sdk/link"
	"bulkhead/workers/sdk/wire"
)

// go-plugin trusts its plugins. This file is every change that makes it safe
// with a hostile one: go-plugin never sees a byte that the worker wrote, except
// as the reply to a call of ours.

// dispense connects go-plugin to a worker that has already said hello.
func (w *Worker) dispense(version int, tempDir string) error {
	w.plugin = plugin.NewClient(&plugin.ClientConfig{
		VersionedPlugins: map[int]plugin.PluginSet{wire.Version: {link.PluginName: &link.Plugin{}}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC}, // net/rpc has no size limit
		SkipHostEnv:      true,
		Logger:           hclog.NewNullLogger(),
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: tempDir},
		// The command holds our standard input, and is not used. Nor is the folder for sockets.
		RunnerFunc: func(_ hclog.Logger, _ *exec.Cmd, socketDir string) (runner.Runner, error) {
			return pluginRunner{w, version}, os.RemoveAll(socketDir)
		},
		GRPCDialOptions: w.dialOptions(),
	})
	protocol, err := w.plugin.Client()
	if err != nil {
		return err
	}
	dispensed, err := protocol.Dispense(link.PluginName)
	if err != nil {
		return err
	}
	w.Client = dispensed.(*link.Client)
	return nil
}

func (w *Worker) dialOptions() []grpc.DialOption {
	// The broker's messages would pile up here, and the stdio service is a second log.
	refused := status.Error(codes.Unimplemented, "go-plugin's own services are not used")
	var dialed atomic.Bool
	return []grpc.DialOption{
		// The address is never the worker's to choose, and it gets one connection.
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if dialed.Swap(true) {
				w.Kill(errEnded)
			}
			conn, err := w.mux.Open()
			return greeted{conn, io.MultiReader(strings.NewReader(noSettings), conn)}, err
		}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(link.MaxFrame)),
		grpc.WithMaxHeaderListSize(16 << 10),
		grpc.WithStaticStreamWindowSize(link.Window),
		grpc.WithStaticConnWindowSize(link.Window),
		grpc.WithIdleTimeout(0),
		grpc.WithConnectParams(grpc.ConnectParams{MinConnectTimeout: link.MuxConfig().ConnectionWriteTimeout}), // the pings keep the time
		grpc.WithDisableRetry(),
		grpc.WithUnaryInterceptor(func(context.Context, string, any, any, *grpc.ClientConn, grpc.UnaryInvoker, ...grpc.CallOption) error {
			return refused
		}),
		grpc.WithStreamInterceptor(func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn,
			method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
			if strings.HasPrefix(method, "/plugin.") {
				return nil, refused
			}
			return open(ctx, desc, conn, method, options...)
		}),
	}
}

// noSettings is an empty HTTP/2 SETTINGS frame.
const noSettings = "\x00\x00\x00\x04\x00\x00\x00\x00\x00"

// greeted begins with that frame. gRPC sends no call until it has one, which would cost a round trip.
type greeted struct {
	net.Conn
	from io.Reader
}

func (g greeted) Read(p []byte) (int, error) { return g.from.Read(p) }

// pluginRunner shows go-plugin a worker that a backend has started.
type pluginRunner struct {
	worker  *Worker
	version int
}

// Stdout is a handshake rebuilt from the checked version: a certificate in a
// real one can crash the host.
func (r pluginRunner) Stdout() io.ReadCloser {
	return io.NopCloser(strings.NewReader(fmt.Sprintf("%d|%d|unix|stream|grpc\n", plugin.CoreProtocolVersion, r.version)))
}

// Stderr is empty: go-plugin parses log lines, and some crash it.
func (pluginRunner) Stderr() io.ReadCloser { return io.NopCloser(strings.NewReader("")) }

func (r pluginRunner) Wait(context.Context) error {
	<-r.worker.gone
	return nil
}

// Kill comes from go-plugin only after Worker.stop, or when it refuses the handshake.
func (r pluginRunner) Kill(context.Context) error {
	r.worker.Kill(fmt.Errorf("it speaks protocol version %d, and the supervisor version %d", r.version, wire.Version))
	return nil
}

func (pluginRunner) Start(context.Context) error     { return nil }
func (pluginRunner) Diagnose(context.Context) string { return "" }
func (r pluginRunner) Name() string                  { return r.worker.plan.Name }
func (r pluginRunner) ID() string                    { return r.worker.plan.Name }

func (pluginRunner) PluginToHost(kind, at string) (string, string, error) { return kind, at, nil }
func (pluginRunner) HostToPlugin(kind, at string) (string, string, error) { return kind, at, nil }
