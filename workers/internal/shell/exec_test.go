//go:build unix

package shell

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/yamux"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/link"
	"bulkhead/workers/sdk/wire"
)

// remote is a command run through the real protocol.
type remote struct {
	*testing.T
	stream                 *sdk.Stream[wire.ExecIn, wire.ExecOut]
	stdout, stderr, screen bytes.Buffer
	hangUp                 func()
}

func startRemote(t *testing.T, start wire.ExecStart) *remote {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ours, theirs := net.Pipe()
	t.Cleanup(func() { ours.Close() })
	go func() { _ = sdk.ServeStream(Worker(), theirs) }()
	_, err := bufio.NewReader(ours).ReadString('\n')
	must(err)
	mux, err := yamux.Client(ours, link.MuxConfig())
	must(err)
	conn, err := grpc.NewClient("passthrough:worker", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) { return mux.Open() }))
	must(err)
	t.Cleanup(func() { conn.Close() })
	client, err := new(link.Plugin).GRPCClient(t.Context(), nil, conn)
	must(err)
	ctx, cancel := context.WithCancel(t.Context())
	r := &remote{T: t, hangUp: cancel}
	r.stream, err = client.(*link.Client).Exec(ctx)
	must(err)
	r.send(wire.ExecIn{Start: &start})
	return r
}

func (r *remote) send(in wire.ExecIn) {
	r.Helper()
	if err := r.stream.Send(in); err != nil && !errors.Is(err, io.EOF) {
		r.Fatal(err)
	}
}

func (r *remote) until(done func(wire.ExecOut) bool) wire.ExecOut {
	r.Helper()
	for {
		out, err := r.stream.Recv()
		if err != nil {
			r.Fatalf("%v after %q, %q, %q", err, &r.stdout, &r.stderr, &r.screen)
		}
		r.stdout.Write(out.Stdout)
		r.stderr.Write(out.Stderr)
		r.screen.Write(out.Screen)
		if done(out) {
			return out
		}
	}
}

func (r *remote) exit() int {
	r.Helper()
	return *r.until(func(out wire.ExecOut) bool { return out.Exit != nil }).Exit
}

func (r *remote) await(text string) {
	r.Helper()
	if seen := func(wire.ExecOut) bool { return strings.Contains(r.stdout.String()+r.screen.String(), text) }; !seen(wire.ExecOut{}) {
		r.until(seen)
	}
}

func (r *remote) feed(p []byte) {
	r.Helper()
	r.send(wire.ExecIn{Stdin: p})
	r.until(func(out wire.ExecOut) bool { return out.Taken })
}

func script(text string) wire.ExecStart { return wire.ExecStart{Argv: []string{"sh", "-c", text}} }

func onTerminal(start wire.ExecStart) wire.ExecStart {
	start.Terminal = relayed.Pack(relayed.Terminal{Size: relayed.Size{Rows: 30, Cols: 100}, Term: "vt100", Stdin: true, Stdout: true, Stderr: true})
	return start
}

func TestExecPassesBytesExactly(t *testing.T) {
	data := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	r := startRemote(t, script("cat; echo warned >&2; exit 7"))
	for piece := range slices.Chunk(data, 128<<10) {
		r.feed(piece)
	}
	r.send(wire.ExecIn{EOF: true})
	if code := r.exit(); code != 7 || !bytes.Equal(r.stdout.Bytes(), data) || r.stderr.String() != "warned\n" {
		t.Errorf("status %d, %d bytes, %q", code, r.stdout.Len(), &r.stderr)
	}
}

func TestExecStatuses(t *testing.T) {
	for _, c := range []struct {
		start wire.ExecStart
		code  int
		want  string
	}{
		{wire.ExecStart{Argv: []string{"echo", "$HOME; *"}}, 0, "$HOME; *\n"},
		{wire.ExecStart{Argv: []string{"./sh", "-c", "echo $PWD"}, Dir: "/bin"}, 0, "/bin\n"},
		{wire.ExecStart{Argv: []string{"no-such-program"}}, 127, "not found"},
		{wire.ExecStart{Argv: []string{"./no-such-program"}}, 127, "not found"},
		{wire.ExecStart{Argv: []string{"/dev/null"}}, 126, "permission denied"},
		{wire.ExecStart{Argv: []string{"true"}, Dir: "/no/such/folder"}, 126, "/no/such/folder"},
		{script("kill -KILL $$"), 137, ""},
	} {
		r := startRemote(t, c.start)
		if code := r.exit(); code != c.code || !strings.Contains(r.stdout.String()+r.stderr.String(), c.want) {
			t.Errorf("%q: status %d, %q, %q", c.start.Argv, code, &r.stdout, &r.stderr)
		}
	}
}

func TestASignalGetsPastInputThatIsNotRead(t *testing.T) {
	r := startRemote(t, script("echo ready; exec sleep 900"))
	r.await("ready")
	r.send(wire.ExecIn{Stdin: make([]byte, 2<<20)})
	r.send(wire.ExecIn{EOF: true})
	r.send(wire.ExecIn{Signal: "SIGTERM"})
	if code := r.exit(); code != 143 {
		t.Errorf("status %d", code)
	}
}

func TestTheCommandEndsWithItsStream(t *testing.T) {
	r := startRemote(t, script("sleep 900 & echo $! ready; wait"))
	r.await("ready")
	r.hangUp()
	eventually(t, "the child to end", func() bool { return gone(firstNumber(t, r.stdout.String())) })
}

func TestTerminalIsControllingAndResizes(t *testing.T) {
	r := startRemote(t, onTerminal(script(`echo $TERM $(stty size) >/dev/tty; read x; stty size; read x`)))
	r.await("vt100 30 100\r\n")
	r.send(wire.ExecIn{Resize: relayed.Pack(relayed.Size{Rows: 40, Cols: 120})})
	r.feed([]byte("\n"))
	r.await("40 120")
	r.send(wire.ExecIn{Stdin: []byte("\x03")})
	if code := r.exit(); code != 130 {
		t.Errorf("status %d after Ctrl-C", code)
	}
}

func TestTerminalHasJobControl(t *testing.T) {
	r := startRemote(t, onTerminal(script(`set -m; sh -c 'echo ready; exec sleep 900'; echo stopped; kill -KILL %1`)))
	r.await("ready")
	r.send(wire.ExecIn{Stdin: []byte("\x1a")})
	if code := r.exit(); code != 0 || !strings.Contains(r.screen.String(), "stopped") {
		t.Errorf("status %d: %q", code, &r.screen)
	}
}

func TestARedirectedStreamIsNotOnTheTerminal(t *testing.T) {
	start := script(`test -t 0 && ! test -t 1 && echo out && echo err >&2`)
	start.Terminal = relayed.Pack(relayed.Terminal{Size: relayed.Size{Rows: 30, Cols: 100}, Term: "vt100", Stdin: true, Stderr: true})
	r := startRemote(t, start)
	if code := r.exit(); code != 0 || r.stdout.String() != "out\n" || r.screen.String() != "err\r\n" {
		t.Errorf("status %d: %q, %q", code, &r.stdout, &r.screen)
	}
}
