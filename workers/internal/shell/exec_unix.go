//go:build unix

package shell

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

type execStream = sdk.Stream[wire.ExecOut, wire.ExecIn]

// The statuses that a shell gives when a command did not start.
const (
	cannotRun = 126
	notFound  = 127
)

func (s *shell) exec(ctx context.Context, stream *execStream) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if first.Start == nil || len(first.Start.Argv) == 0 {
		return errors.New("the first message must name a command")
	}
	ends, err := connect(first.Start.Terminal)
	if err != nil {
		return err
	}
	p, err := s.startProgram(*first.Start, ends)
	closeAll(ends.child[:]...)
	if err != nil {
		closeAll(ends.stdin, ends.stdout, ends.stderr, ends.screen, ends.keyboard)
		code := cannotRun
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound) {
			code = notFound
			err = errors.New("not found in the sandbox\n  If it is installed, grant its folder with --allow-read.")
		}
		message := fmt.Sprintf("bulkhead: cannot run %q: %v\n", first.Start.Argv[0], err)
		return stream.Send(wire.ExecOut{Stderr: []byte(message), Exit: &code})
	}
	defer closeAll(ends.stdin, ends.screen, ends.keyboard)

	var pumps []*pump
	for from, message := range map[*os.File]func([]byte) wire.ExecOut{
		ends.stdout: func(p []byte) wire.ExecOut { return wire.ExecOut{Stdout: p} },
		ends.stderr: func(p []byte) wire.ExecOut { return wire.ExecOut{Stderr: p} },
		ends.screen: func(p []byte) wire.ExecOut { return wire.ExecOut{Screen: p} },
	} {
		if from != nil {
			pumps = append(pumps, startPump(from, sender{stream, message}))
		}
	}
	go control(stream, p, ends)
	select {
	case <-p.done:
	case <-ctx.Done():
		p.kill()
		<-p.done
	}
	for _, output := range pumps {
		output.finish()
	}
	return stream.Send(wire.ExecOut{Exit: new(p.code())})
}

func (s *shell) startProgram(start wire.ExecStart, ends *streams) (*process, error) {
	cmd := command{path: start.Argv[0], argv: start.Argv, dir: start.Dir, env: os.Environ(), stdio: ends.child, terminal: ends.terminal}
	if !strings.Contains(cmd.path, "/") {
		var err error
		if cmd.path, err = exec.LookPath(cmd.path); err != nil {
			return nil, err
		}
	}
	if start.Dir != "" {
		if _, err := os.Stat(start.Dir); err != nil {
			return nil, fmt.Errorf("the folder %q is not in the sandbox", start.Dir)
		}
		cmd.env = withVariable(cmd.env, "PWD", start.Dir)
	}
	if start.Terminal != nil && start.Terminal.Term != "" {
		cmd.env = withVariable(cmd.env, "TERM", start.Terminal.Term)
	}
	return s.children.start(cmd)
}

func withVariable(env []string, name, value string) []string {
	env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	return append(env, name+"="+value)
}

// control applies the user's messages until the stream ends. Input is written
// apart from it, so that a command that does not read holds up nothing else.
func control(stream *execStream, p *process, ends *streams) {
	input := make(chan wire.ExecIn, 2) // one piece, and the EOF after it
	defer close(input)
	go func() {
		for in := range input {
			if len(in.Stdin) > 0 {
				_, _ = ends.stdin.Write(in.Stdin) // a command may close its input early
				_ = stream.Send(wire.ExecOut{Taken: true})
			}
			if in.EOF {
				ends.endInput()
			}
		}
	}()
	for {
		in, err := stream.Recv()
		if err != nil {
			return
		}
		if len(in.Stdin) > 0 || in.EOF {
			input <- in
		}
		if in.Resize != nil {
			ends.resize(*in.Resize)
		}
		if sig := unix.SignalNum(in.Signal); sig != 0 {
			p.signal(sig)
			if sig == syscall.SIGTERM || sig == syscall.SIGHUP {
				p.signal(syscall.SIGCONT) // a stopped command would not see it
			}
		}
	}
}

// sender sends each write as one message. It blocks while the other side is
// behind, which in turn blocks the command.
type sender struct {
	stream  *execStream
	message func([]byte) wire.ExecOut
}

func (s sender) Write(p []byte) (int, error) { return len(p), s.stream.Send(s.message(p)) }
