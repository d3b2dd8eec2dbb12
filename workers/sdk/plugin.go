package sdk

import (
	"context"
	"errors"
	"io"

	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/yamux"
	"google.golang.org/grpc"

	"bulkhead/workers/sdk/wire"
)

// PluginName is the name under which a worker is dispensed, as a *Client.
const PluginName = "worker"

const serviceName = "bulkhead.v1.Worker"

// Plugins is the supervisor's VersionedPlugins.
func Plugins() map[int]plugin.PluginSet {
	return map[int]plugin.PluginSet{wire.Version: {PluginName: &workerPlugin{}}}
}

// MuxConfig is the yamux setting that both ends of a worker's stream start from.
func MuxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	config.EnableKeepAlive = false
	config.MaxStreamWindowSize = 4 << 20
	config.AcceptBacklog = 32
	return config
}

type workerPlugin struct {
	plugin.NetRPCUnsupportedPlugin
	worker Worker
	dial   Dialer
}

func (p *workerPlugin) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	service := grpc.ServiceDesc{ServiceName: serviceName}
	service.Streams = append(service.Streams, method("Call", newCalls(p.worker.Tools).serve))
	if p.worker.Exec != nil {
		service.Streams = append(service.Streams, method("Exec", p.worker.Exec))
	}
	if p.worker.Agent != nil {
		service.Streams = append(service.Streams, method("Agent",
			func(ctx context.Context, stream *Stream[wire.AgentOut, wire.AgentIn]) error {
				return p.worker.Agent(ctx, stream, p.dial)
			}))
	}
	server.RegisterService(&service, nil)
	return nil
}

func (*workerPlugin) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return &Client{conn}, nil
}

func method[S, R any](name string, serve func(context.Context, *Stream[S, R]) error) grpc.StreamDesc {
	return grpc.StreamDesc{StreamName: name, ClientStreams: true, ServerStreams: true,
		Handler: func(_ any, raw grpc.ServerStream) error {
			return serve(raw.Context(), &Stream[S, R]{raw: raw})
		}}
}

// Client is the supervisor's end of a worker. Each stream lasts until its ctx ends.
type Client struct{ conn *grpc.ClientConn }

// Call opens a stream for one tool call.
func (c *Client) Call(ctx context.Context) (*Stream[wire.CallIn, wire.CallOut], error) {
	return open[wire.CallIn, wire.CallOut](ctx, c, "Call")
}

// Exec opens a stream for one of the user's commands.
func (c *Client) Exec(ctx context.Context) (*Stream[wire.ExecIn, wire.ExecOut], error) {
	return open[wire.ExecIn, wire.ExecOut](ctx, c, "Exec")
}

// Agent opens the stream to the agent loop.
func (c *Client) Agent(ctx context.Context) (*Stream[wire.AgentIn, wire.AgentOut], error) {
	return open[wire.AgentIn, wire.AgentOut](ctx, c, "Agent")
}

func open[S, R any](ctx context.Context, c *Client, name string) (*Stream[S, R], error) {
	both := grpc.StreamDesc{ClientStreams: true, ServerStreams: true}
	raw, err := c.conn.NewStream(ctx, &both, "/"+serviceName+"/"+name)
	if err != nil {
		return nil, errors.Join(errors.New("the worker did not answer"), err)
	}
	return &Stream[S, R]{raw: raw}, nil
}
