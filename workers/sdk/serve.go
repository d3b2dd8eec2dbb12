package sdk

import (
	"context"
	"fmt"
	"io"

	"github.com/hashicorp/yamux"
	"google.golang.org/grpc"

	"bulkhead/workers/sdk/link"
	"bulkhead/workers/sdk/wire"
)

// Serve serves w on standard input and output, and returns when the supervisor
// is gone. The program must then exit.
func Serve(w Worker) error {
	stream, err := takeStdio()
	if err != nil {
		return fmt.Errorf("cannot take over the supervisor's stream: %w", err)
	}
	return ServeStream(w, stream)
}

// ServeStream is Serve on a given stream. Unlike plugin.Serve it opens no
// socket, so nothing else in the sandbox can call the worker.
func ServeStream(w Worker, stream io.ReadWriteCloser) error {
	if _, err := fmt.Fprintf(stream, "bulkhead %d %s\n", wire.Version, wire.Build()); err != nil {
		return err
	}
	mux, err := yamux.Server(stream, link.MuxConfig())
	if err != nil {
		return err
	}
	server := grpc.NewServer(grpc.MaxRecvMsgSize(link.MaxFrame),
		grpc.StaticStreamWindowSize(link.Window), grpc.StaticConnWindowSize(link.Window), grpc.NumStreamWorkers(1))
	if err := w.plugin(mux.Open).GRPCServer(nil, server); err != nil {
		return err
	}
	go func() { _ = server.Serve(mux) }() // it fails only when mux closes
	<-mux.CloseChan()
	return nil
}

func (w Worker) plugin(dial Dialer) *link.Plugin {
	calls := newCalls(w.Tools)
	calls.dial = dial
	methods := []grpc.StreamDesc{method("Call", calls.serve), method("Pipe", w.pipe)}
	if w.Exec != nil {
		methods = append(methods, method("Exec", w.Exec))
	}
	if w.Agent != nil {
		methods = append(methods, method("Agent", func(ctx context.Context, stream *Stream[wire.AgentOut, wire.AgentIn]) error {
			return w.Agent(ctx, stream, dial)
		}))
	}
	return &link.Plugin{Methods: methods}
}

// method describes one of the streams that link.Client opens, under the same name.
func method[S, R any](name string, serve func(context.Context, *Stream[S, R]) error) grpc.StreamDesc {
	return grpc.StreamDesc{StreamName: name, ClientStreams: true, ServerStreams: true,
		Handler: func(_ any, raw grpc.ServerStream) error { return serve(raw.Context(), link.Served[S, R](raw)) }}
}

func (w Worker) pipe(ctx context.Context, stream *Stream[struct{}, link.PipeStart]) error {
	start, err := stream.Recv()
	if err != nil {
		return err
	}
	serve, ok := w.Pipes[start.Name]
	if !ok {
		return fmt.Errorf("this worker has no pipe %q", start.Name)
	}
	return serve(ctx, start.Args, stream.Pipe())
}
