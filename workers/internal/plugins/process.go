package plugins

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"bulkhead/workers/internal/hosted"
	"bulkhead/workers/sdk/tool/protocol"
)

const (
	// exitTime is how long after its connection breaks a process is taken to be ending.
	exitTime = 500 * time.Millisecond
	// maxOutput bounds what it prints and reports from one call's start to the next, where a message counts as messageCost at least.
	maxOutput, messageCost = 16 << 20, 64

	ownFiles = "/proc/self/fd/"
)

// process is one run of a plugin. It is go-plugin's Runner, and shows that only a handshake which has been checked:
// go-plugin trusts its plugins, and a certificate there, or some lines of error output, would crash it.
type process struct {
	cmd   *exec.Cmd
	tools *protocol.Client
	// life ends with the reason why the process has ended, or is being killed.
	life context.Context
	end  context.CancelCauseFunc

	// sockets is the folder for its socket, as it is told of it.
	sockets, handshake string
	exited             chan struct{}
	said               hosted.Tail
	output             atomic.Int64
}

// launch returns a connected process, which outlives ctx.
func launch(ctx context.Context, e hosted.Extension) (_ *process, err error) {
	p := &process{exited: make(chan struct{})}
	p.life, p.end = context.WithCancelCause(context.Background())
	defer context.AfterFunc(ctx, func() { p.end(reason(ctx)) })()
	var release func()
	if p.cmd, err = e.Program(p.life); err == nil {
		release, err = pin(p.cmd, e.SHA256, e.Name)
	}
	if err != nil {
		p.end(err)
		return nil, err
	}
	context.AfterFunc(p.life, release)
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  protocol.Handshake(),
		Plugins:          plugin.PluginSet{protocol.Name: &protocol.Plugin{}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC}, // net/rpc has no size limit
		SkipHostEnv:      true,
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       p,
		SyncStderr:       p,
		GRPCDialOptions:  []grpc.DialOption{grpc.WithMaxHeaderListSize(16 << 10), grpc.WithDisableRetry(), grpc.WithIdleTimeout(0), grpc.WithStreamInterceptor(bounded)},
		RunnerFunc: func(_ hclog.Logger, stock *exec.Cmd, sockets string) (runner.Runner, error) {
			p.cmd.Env = append(p.cmd.Env, stock.Env...)
			context.AfterFunc(p.life, func() { _ = os.RemoveAll(sockets) })
			return p, p.listenIn(sockets)
		},
	})
	connection, err := client.Client()
	var dispensed any
	if err == nil {
		dispensed, err = connection.Dispense(protocol.Name)
		context.AfterFunc(p.life, client.Kill) // the process is killed anyway, and this frees the connection
	}
	if err != nil {
		return nil, p.fail(ctx, err)
	}
	p.tools = dispensed.(*protocol.Client)
	return p, nil
}

// listenIn names the folder for its socket. Where there is no private /tmp, the folder's path can be too long
// for a socket's address. The plugin then gets it as an open file.
func (p *process) listenIn(folder string) error {
	const longest = 80
	if p.sockets = folder; len(folder) <= longest || runtime.GOOS != "linux" {
		return nil
	}
	open, err := os.Open(folder)
	if err != nil {
		return err
	}
	context.AfterFunc(p.life, func() { _ = open.Close() })
	p.sockets = fmt.Sprint(ownFiles, 3+len(p.cmd.ExtraFiles))
	p.cmd.ExtraFiles, p.cmd.Env = append(p.cmd.ExtraFiles, open), append(p.cmd.Env, plugin.EnvUnixSocketDir+"="+p.sockets)
	return nil
}

// bounded refuses the broker, whose messages would pile up here. Output must be read, or a plugin that prints would block.
func bounded(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	if strings.HasPrefix(method, "/plugin.GRPCBroker/") {
		return nil, status.Error(codes.Unimplemented, "the broker is not used")
	}
	return open(ctx, desc, conn, method, append(options, grpc.MaxCallRecvMsgSize(protocol.MaxMessage))...)
}

func reason(ctx context.Context) error {
	if errors.Is(context.Cause(ctx), context.Canceled) {
		return errCancelled
	}
	return context.Cause(ctx)
}

// fail ends the process after an exchange has failed, and says why, with the end of what it printed.
func (p *process) fail(ctx context.Context, err error) error {
	switch code := status.Code(err); {
	case code == codes.DeadlineExceeded || code == codes.Canceled || ctx.Err() != nil:
		select { // its side of the deadline may come first
		case <-ctx.Done():
			p.end(reason(ctx))
		case <-time.After(exitTime):
		}
	case code == codes.ResourceExhausted:
		p.end(fmt.Errorf("sent or was sent a message that is too large, and was stopped\nThe limit is %d MiB.", protocol.MaxMessage>>20))
	case errors.Is(err, protocol.ErrBadJSON):
		p.end(errors.New("sent bad JSON, and was stopped"))
	case code == codes.Unimplemented:
		p.end(fmt.Errorf("does not serve %s", protocol.Service))
	default:
		select {
		case <-p.life.Done():
		case <-time.After(exitTime):
		}
	}
	p.end(fmt.Errorf("broke off, and was stopped: %.300s", status.Convert(err).Message()))
	if said := p.said.String(); said != "" {
		return fmt.Errorf("%w\nIts last output:\n%s", context.Cause(p.life), said)
	}
	return context.Cause(p.life)
}

// Write takes all that it prints.
func (p *process) Write(data []byte) (int, error) {
	p.count(len(data))
	return p.said.Write(data)
}

func (p *process) count(bytes int) {
	if p.output.Add(int64(bytes)) > maxOutput {
		p.end(fmt.Errorf("sent over %d MiB of output, and was stopped", maxOutput>>20))
	}
}

// Start returns once the process has made its handshake.
func (p *process) Start(context.Context) error {
	out, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	context.AfterFunc(p.life, func() { _ = out.Close() })
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = theirs, p, exitTime/2
	err = p.cmd.Start()
	if _ = theirs.Close(); err != nil {
		p.end(fmt.Errorf("cannot be started: %w", errors.Unwrap(err)))
		return err
	}
	go func() {
		_ = p.cmd.Wait()   // the state says how
		_ = p.cmd.Cancel() // what it left behind
		p.end(fmt.Errorf("ended (%s)", p.cmd.ProcessState))
		close(p.exited)
	}()
	lines := bufio.NewReader(out)
	line, err := lines.ReadSlice('\n')
	if len(line) == 0 {
		return err
	} else if p.handshake, err = checkHandshake(string(line), p.sockets); err != nil {
		_, _ = p.Write(line)
		p.end(err)
		return err
	}
	go func() { _, _ = io.Copy(p, lines) }() // until the pipe is closed
	return nil
}

// checkHandshake rebuilds the first line of plugin.Serve, which must name a socket in that folder. On Windows it is a port on loopback.
func checkHandshake(line, sockets string) (string, error) {
	parts := append(strings.Split(strings.TrimSpace(line), "|"), "")
	if len(parts) < 6 || parts[0] != fmt.Sprint(plugin.CoreProtocolVersion) || parts[4] != string(plugin.ProtocolGRPC) {
		return "", errors.New("did not begin with go-plugin's handshake for gRPC\nIt must call tool.Serve, or plugin.Serve with a GRPCServer, and print nothing before that.")
	}
	network, address := parts[2], parts[3]
	port, loopback := strings.CutPrefix(address, "127.0.0.1:")
	switch own := protocol.Handshake().ProtocolVersion; {
	case parts[1] != fmt.Sprint(own):
		return "", fmt.Errorf("speaks version %.16q of the plugin protocol, and this Bulkhead version %d", parts[1], own)
	case parts[5] != "":
		return "", errors.New("offered a certificate, and Bulkhead uses no TLS with a plugin")
	case network == "unix" && filepath.Dir(address) == sockets && address == filepath.Clean(address) && !strings.ContainsAny(address, "\r\n"),
		network == "tcp" && loopback && port != "" && strings.Trim(port, "0123456789") == "":
		return strings.Join(parts[:5], "|") + "\n", nil
	}
	return "", errors.New("listens neither in the folder that PLUGIN_UNIX_SOCKET_DIR names nor on 127.0.0.1")
}

func (p *process) Stdout() io.ReadCloser { return io.NopCloser(strings.NewReader(p.handshake)) }
func (*process) Stderr() io.ReadCloser   { return io.NopCloser(strings.NewReader("")) }

func (p *process) Wait(context.Context) error {
	<-p.exited
	return nil
}

func (p *process) Kill(context.Context) error {
	p.end(errors.New("could not be reached"))
	return nil
}

func (*process) Diagnose(context.Context) string { return "" }
func (*process) Name() string                    { return "plugin" }
func (*process) ID() string                      { return "plugin" }

func (p *process) PluginToHost(kind, at string) (string, string, error) {
	if rest, open := strings.CutPrefix(at, ownFiles); open {
		at = fmt.Sprintf("/proc/%d/fd/%s", p.cmd.Process.Pid, rest)
	}
	return kind, at, nil
}

func (*process) HostToPlugin(kind, at string) (string, string, error) { return kind, at, nil }
