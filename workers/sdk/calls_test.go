package sdk

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/hashicorp/yamux"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"pgregory.net/rapid"

	"bulkhead/workers/sdk/link"
	"bulkhead/workers/sdk/wire"
)

func connect(t *testing.T, tools ...Tool) *link.Client {
	t.Helper()
	ours, theirs := net.Pipe()
	go func() { _ = ServeStream(Worker{Tools: tools}, theirs) }()
	if hello, err := bufio.NewReader(ours).ReadString('\n'); hello != "bulkhead 1 dev\n" {
		t.Fatalf("the greeting is %q, %v", hello, err)
	}
	mux, err := yamux.Client(ours, link.MuxConfig())
	if err != nil {
		t.Fatal(err)
	}
	conn, err := grpc.NewClient("passthrough:worker", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) { return mux.Open() }))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(); mux.Close() })
	client, _ := new(link.Plugin).GRPCClient(t.Context(), nil, conn)
	return client.(*link.Client)
}

func begin(ctx context.Context, t *testing.T, client *link.Client, call wire.Call) *Stream[wire.CallIn, wire.CallOut] {
	t.Helper()
	stream, err := client.Call(ctx)
	if err == nil {
		err = stream.Send(wire.CallIn{Call: &call})
	}
	if err != nil {
		t.Fatal(err)
	}
	return stream
}

func finish(stream *Stream[wire.CallIn, wire.CallOut]) (progress string, result wire.Result, err error) {
	for {
		out, err := stream.Recv()
		if progress += out.Progress; err != nil {
			return progress, result, err
		} else if out.Result != nil {
			return progress, *out.Result, nil
		}
	}
}

func TestACallOutlivesItsStreamAndRunsOnce(t *testing.T) {
	var runs atomic.Int32
	release := make(chan struct{})
	client := connect(t, NewTool("slow", func(_ context.Context, call Call, word string) (wire.Result, error) {
		runs.Add(1)
		_, _ = io.WriteString(call.Progress, "before ")
		<-release
		_, _ = io.WriteString(call.Progress, "after")
		return wire.Result{Text: word}, nil
	}))
	call := wire.Call{ID: "1", Tool: "slow", Args: []byte(`"done"`)}
	ctx, drop := context.WithCancel(t.Context())
	first, err := begin(ctx, t, client, call).Recv()
	drop()
	if err != nil || first.Progress != "before " {
		t.Fatalf("%+v, %v", first, err)
	}
	close(release)
	call.Offset = first.Offset
	if progress, result, err := finish(begin(t.Context(), t, client, call)); progress != "after" || result.Text != "done" || err != nil {
		t.Errorf("%q, %+v, %v", progress, result, err)
	}
	for i := range keptCalls {
		if _, _, err := finish(begin(t.Context(), t, client, wire.Call{ID: "x" + strconv.Itoa(i), Tool: "slow", Args: call.Args})); err != nil {
			t.Fatal(err)
		}
	}
	if _, _, err := finish(begin(t.Context(), t, client, call)); err == nil || !strings.Contains(err.Error(), "no longer kept") {
		t.Errorf("an old id gave %v", err)
	}
	if got := runs.Load(); got != 1+keptCalls {
		t.Errorf("the tool ran %d times", got)
	}
}

func TestCancelAndErrorsGiveResults(t *testing.T) {
	client := connect(t, NewTool("wait", func(ctx context.Context, _ Call, _ struct{}) (wire.Result, error) {
		<-ctx.Done()
		return wire.Result{}, errors.New("cancelled")
	}))
	stream := begin(t.Context(), t, client, wire.Call{ID: "1", Tool: "wait", Args: []byte(`{}`)})
	if err := stream.Send(wire.CallIn{Cancel: true}); err != nil {
		t.Fatal(err)
	}
	if _, result, err := finish(stream); result.Text != "cancelled" || !result.IsError || err != nil {
		t.Errorf("%+v, %v", result, err)
	}
	_, result, err := finish(begin(t.Context(), t, client, wire.Call{ID: "2", Tool: "wait", Args: []byte(`7`)}))
	if !strings.HasPrefix(result.Text, "bad arguments for wait") || !result.IsError || err != nil {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestProgressNeverSplitsACharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		var r running
		var got string
		for rest, offset := text, int64(0); rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "n")
			_, _ = r.Write([]byte(rest[:n]))
			out := r.since(offset)
			if !utf8.ValidString(out.Progress) {
				t.Fatalf("%q is not whole", out.Progress)
			}
			got, rest, offset = got+out.Progress, rest[n:], out.Offset
		}
		if got != text {
			t.Fatalf("got %q", got)
		}
	})
}
