package sdk

import (
	"fmt"
	"io"

	"github.com/hashicorp/yamux"
	"google.golang.org/grpc"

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
	mux, err := yamux.Server(stream, MuxConfig())
	if err != nil {
		return err
	}
	server := grpc.NewServer(grpc.MaxRecvMsgSize(MaxFrame),
		grpc.StaticStreamWindowSize(Window), grpc.StaticConnWindowSize(Window), grpc.NumStreamWorkers(1))
	if err := (&workerPlugin{worker: w, dial: mux.Open}).GRPCServer(nil, server); err != nil {
		return err
	}
	go func() { _ = server.Serve(mux) }() // it fails only when mux closes
	<-mux.CloseChan()
	return nil
}

const (
	// MaxFrame is the largest gRPC message: wire.MaxMessage and its wrapper.
	MaxFrame = wire.MaxMessage + 16
	// Window is gRPC's flow-control window. A fixed one saves a ping for each message.
	Window = 1 << 20
)
