// Package protocol is what passes between a plugin and the worker that runs it: one gRPC service, under
// go-plugin's handshake. It has a version of its own, and none of it depends on Bulkhead's release.
// A plugin in Go needs only package tool.
//
// Each message is JSON in a google.protobuf.BytesValue, so neither side needs generated code.
package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

const (
	// Name is the plugin's in a plugin.PluginSet.
	Name = "tools"
	// MaxMessage is the most bytes in one message.
	MaxMessage = 8 << 20

	// Service has two methods, each of which takes one message and answers with a stream. Describe answers {} with
	// one Description. Call answers a Call with any number of Replies, of which the last has a Result.
	Service = "bulkhead.plugin.v1.Tools"
)

// Handshake is go-plugin's, for this protocol.
func Handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "BULKHEAD_PLUGIN", MagicCookieValue: "tools"}
}

// Description lists a plugin's tools.
type Description struct {
	Tools []Tool `json:"tools"`
}

// Tool is what a model is told. Schema is a JSON Schema of an object.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Call is one use of a tool. Args have not been checked against its schema.
type Call struct {
	Tool      string          `json:"tool"`
	Args      json.RawMessage `json:"args"`
	Workspace string          `json:"workspace"`
}

// Reply is progress for the user, or the result.
type Reply struct {
	Progress string  `json:"progress,omitempty"`
	Result   *Result `json:"result,omitempty"`
}

// Result goes to the model.
type Result struct {
	Text    string `json:"text"`
	IsError bool   `json:"is_error,omitempty"`
}

// Server is a plugin's end. Call's ctx ends when the call is cancelled.
type Server interface {
	Describe() Description
	Call(ctx context.Context, call Call, progress func(string)) Result
}

// Plugin is the protocol as go-plugin knows it. A host's has no Tools, and dispenses a *Client.
type Plugin struct {
	plugin.NetRPCUnsupportedPlugin
	Tools Server
}

// GRPCServer registers the service.
func (p *Plugin) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	server.RegisterService(&grpc.ServiceDesc{ServiceName: Service, Streams: []grpc.StreamDesc{
		{StreamName: "Describe", ServerStreams: true, Handler: func(_ any, stream grpc.ServerStream) error {
			if _, err := receive[struct{}](stream.RecvMsg); err != nil {
				return err
			}
			return send(stream.SendMsg, p.Tools.Describe())
		}},
		{StreamName: "Call", ServerStreams: true, Handler: func(_ any, stream grpc.ServerStream) error {
			call, err := receive[Call](stream.RecvMsg)
			if err != nil {
				return err
			}
			// A stream that has broken fails the result too.
			result := p.Tools.Call(stream.Context(), call, func(text string) { _ = send(stream.SendMsg, Reply{Progress: text}) })
			return send(stream.SendMsg, Reply{Result: &result})
		}},
	}}, nil)
	return nil
}

// GRPCClient returns a *Client.
func (*Plugin) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return &Client{conn}, nil
}

// Client is a host's end.
type Client struct{ conn *grpc.ClientConn }

// Describe lists the tools.
func (c *Client) Describe(ctx context.Context) (Description, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := open(ctx, c, "Describe", struct{}{})
	if err != nil {
		return Description{}, err
	}
	return receive[Description](stream.RecvMsg)
}

// Call runs a tool, and gives progress each reply before the result.
func (c *Client) Call(ctx context.Context, call Call, progress func(string)) (Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := open(ctx, c, "Call", call)
	for err == nil {
		var reply Reply
		if reply, err = receive[Reply](stream.RecvMsg); err == nil && reply.Result != nil {
			return *reply.Result, nil
		}
		progress(reply.Progress)
	}
	return Result{}, err
}

func open[T any](ctx context.Context, c *Client, method string, request T) (grpc.ClientStream, error) {
	stream, err := c.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, "/"+Service+"/"+method, grpc.MaxCallRecvMsgSize(MaxMessage))
	if err != nil {
		return nil, err
	}
	return stream, errors.Join(send(stream.SendMsg, request), stream.CloseSend())
}

func send[T any](to func(any) error, message T) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return to(wrapperspb.Bytes(data))
}

// ErrBadJSON is wrapped by the error for a message that cannot be read.
var ErrBadJSON = errors.New("bad JSON")

func receive[T any](from func(any) error) (message T, _ error) {
	var data wrapperspb.BytesValue
	if err := from(&data); err != nil {
		return message, err
	} else if err := json.Unmarshal(data.GetValue(), &message); err != nil {
		return message, fmt.Errorf("%w: %w", ErrBadJSON, err)
	}
	return message, nil
}
