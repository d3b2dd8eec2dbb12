//go:build unix

package pool

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/yamux"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"bulkhead/sandbox/confine"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/link"
	"bulkhead/workers/sdk/wire"
)

// The test program is its own worker, and misbehaves as its name says.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || strings.HasPrefix(os.Args[1], "-test.") {
		os.Exit(m.Run())
	}
	confine.Enter()
	misbehave(os.Args[len(os.Args)-1])
}

const hello = "bulkhead 1 dev\n"

func misbehave(how string) {
	switch how {
	case "mute":
	case "certificate":
		fmt.Printf("1|1|unix|/run/docker.sock|grpc|%s\n", strings.Repeat("A", 80))
	case "endless-line":
		forever(os.Stdout, []byte("bulkhead "))
	case "other-release":
		fmt.Print("bulkhead 1 v0.0.0\n")
	case "other-protocol":
		fmt.Print("bulkhead 99 dev\n")
	case "garbage":
		fmt.Print(hello)
		forever(os.Stdout, []byte("garbage"))
	case "pings":
		fmt.Print(hello)
		forever(os.Stdout, []byte{0, typePing, 0, flagSYN, 0, 0, 0, 0, 0, 0, 0, 1})
	case "channels", "huge", "not-json", "chatter", "spy":
		rawWorker(how)
	default:
		_ = sdk.Serve(sdk.Worker{Tools: []sdk.Tool{sdk.NewTool("act", act)}})
		return
	}
	time.Sleep(time.Hour)
}

func forever(to io.Writer, data []byte) {
	for data = bytes.Repeat(data, 1000); ; {
		_, _ = to.Write(data)
	}
}

func act(ctx context.Context, call sdk.Call, what string) (wire.Result, error) {
	switch what {
	case "crash":
		panic("out of luck")
	case "freeze":
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		time.Sleep(time.Hour)
	case "deaf":
		_, _ = io.WriteString(call.Progress, "started")
		time.Sleep(time.Hour)
	case "polite":
		_, _ = io.WriteString(call.Progress, "started")
		<-ctx.Done()
	case "log-flood":
		forever(os.Stderr, []byte("noise\n"))
	case "log-poison":
		fmt.Fprintln(os.Stderr, `{"@message":1}`)
	case "environment":
		return wire.Result{Text: strings.Join(os.Environ(), " ")}, nil
	}
	return wire.Result{Text: fmt.Sprint(os.Getpid())}, nil
}

// rawWorker speaks yamux and gRPC without the SDK's manners.
func rawWorker(how string) {
	fmt.Print(hello)
	mux, _ := yamux.Server(struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}, link.MuxConfig())
	called := make(chan string, 100)
	_ = grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		method, _ := grpc.MethodFromServerStream(stream)
		called <- method
		reply := []byte("{not json")
		switch how {
		case "channels":
			for {
				_, _ = mux.Open()
			}
		case "huge":
			reply = make([]byte, 4*wire.MaxMessage)
		case "chatter":
			for {
				_ = stream.SendMsg(wrapperspb.Bytes([]byte(`{"progress":"` + strings.Repeat("x", 64<<10) + `"}`)))
			}
		case "spy":
			reply = fmt.Appendf(nil, `{"result":{"text":"%d %s"}}`, len(called), <-called)
		}
		return stream.SendMsg(wrapperspb.Bytes(reply))
	})).Serve(mux)
}
