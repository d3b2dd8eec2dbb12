package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/shell/denial"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

type execStream = sdk.Stream[wire.ExecOut, wire.ExecIn]

// The statuses that a shell gives when a command did not start.
const (
	cannotRun = 126
	notFound  = 127
	// killedCode is the status after SIGKILL.
	killedCode = 128 + 9
)

func (s *shell) exec(ctx context.Context, stream *execStream) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if first.Start == nil || len(first.Start.Argv) == 0 {
		return errors.New("the first message must name a command")
	}
	terminal, err := relayed.Unpack[*relayed.Terminal](first.Start.Terminal)
	if err != nil {
		return err
	}
	ends, err := connect(terminal)
	if err != nil {
		return err
	}
	p, err := s.startProgram(*first.Start, terminal, ends)
	closeAll(ends.child[:]...)
	if err != nil {
		ends.abandon()
		code := cannotRun
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound) {
			code = notFound
			err = errors.New("not found in the sandbox\n  " + denial.Missing(first.Start.Argv[0]))
		}
		message := fmt.Sprintf("bulkhead: cannot run %q: %v%s\n", first.Start.Argv[0], err, whyNoProcess(err))
		return stream.Send(wire.ExecOut{Stderr: []byte(message), Exit: &code})
	}
	defer closeAll(ends.stdin, ends.screen, ends.keyboard)

	var end ending
	var finish []func()
	for from, message := range map[*os.File]func([]byte) wire.ExecOut{
		ends.stdout: func(p []byte) wire.ExecOut { return wire.ExecOut{Stdout: p} },
		ends.stderr: func(p []byte) wire.ExecOut { return wire.ExecOut{Stderr: p} },
		ends.screen: func(p []byte) wire.ExecOut { return wire.ExecOut{Screen: p} },
	} {
		if from != nil {
			lines := &wholeLines{send: func(p []byte) error { return stream.Send(message(p)) }}
			finish = append(finish, startPump(from, io.MultiWriter(&end, lines)).finish, lines.flush)
		}
	}
	go control(stream, p, ends)
	s.await(ctx, stream, p)
	for _, step := range finish {
		step()
	}
	hints := s.hints.forUser(denial.Outcome{Command: strings.Join(first.Start.Argv, " "), Dir: first.Start.Dir,
		Output: end.text(), Failed: p.code() != 0, Killed: p.code() == killedCode})
	return stream.Send(wire.ExecOut{Hints: relayed.Pack(hints), Exit: new(p.code())})
}

// await returns when the command has ended, and meanwhile tells the user of its servers.
func (s *shell) await(ctx context.Context, stream *execStream, p *process) {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		select {
		case <-p.done:
			return
		case <-ctx.Done():
			p.kill()
			<-p.done
		case <-tick.C:
			if hints := s.hints.servers(); hints != nil {
				_ = stream.Send(wire.ExecOut{Hints: relayed.Pack(hints)}) // ctx ends with the stream
			}
		}
	}
}

func (s *shell) startProgram(start wire.ExecStart, terminal *relayed.Terminal, ends *streams) (*process, error) {
	scope := s.hints.known().scope
	cmd := command{argv: start.Argv, dir: start.Dir, env: s.ignored.into(os.Environ(), scope), stdio: ends.child, terminal: ends.terminal}
	if start.Dir != "" {
		if _, err := os.Stat(start.Dir); err != nil {
			return nil, fmt.Errorf("the folder %q is not in the sandbox", start.Dir)
		}
		cmd.env = withVariable(cmd.env, "PWD", start.Dir)
	}
	if terminal != nil {
		cmd.env = withTerminal(cmd.env, *terminal, scope.Scratch)
	}
	return s.startArgv(cmd, scope.Scratch)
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
		if size, err := relayed.Unpack[*relayed.Size](in.Resize); err == nil && size != nil {
			ends.resize(*size)
		}
		if in.Signal != "" {
			p.deliver(in.Signal)
		}
	}
}

// closeAll takes files that are nil or already closed too.
func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}
