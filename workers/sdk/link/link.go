// Package link carries the worker protocol: go-plugin's gRPC, on one channel of
// a yamux session. It is all of the SDK that the supervisor links, and it trusts
// nothing that it receives.
package link

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/yamux"
	"google.golang.org/grpc"

	"bulkhead/workers/sdk/wire"
)

const (
	// PluginName is the name under which a worker is dispensed, as a *Client.
	PluginName = "worker"
	// MaxFrame is the largest gRPC message: wire.MaxMessage and its wrapper.
	MaxFrame = wire.MaxMessage + 16
	// Window is gRPC's flow-control window. A fixed one saves a ping for each message.
	Window = 1 << 20

	serviceName = "bulkhead.v1.Worker"
)

// MuxConfig is the yamux setting that both ends of a worker's stream start from.
func MuxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	// The link to a remote host may be down for long. The supervisor keeps the time.
	config.EnableKeepAlive, config.ConnectionWriteTimeout, config.StreamOpenTimeout = false, 30*24*time.Hour, 0
	config.MaxStreamWindowSize = 4 << 20
	config.AcceptBacklog = 32
	return config
}

// Plugin is a worker as go-plugin knows it. The supervisor's has no Methods.
type Plugin struct {
	plugin.NetRPCUnsupportedPlugin
	Methods []grpc.StreamDesc
}

// GRPCServer registers the worker's methods.
func (p *Plugin) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	server.RegisterService(&grpc.ServiceDesc{ServiceName: serviceName, Streams: p.Methods}, nil)
	return nil
}

// GRPCClient returns a *Client.
func (*Plugin) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return &Client{conn}, nil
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
		return nil, fmt.Errorf("it did not answer: %w", err)
	}
	return &Stream[S, R]{raw: raw}, nil
}
