package shell

import (
	"context"
	"os"
	"strings"

	"bulkhead/workers/sdk/wire"
)

// Run runs the script in the workspace. When it or ctx ends, so does all that it started, but for a daemon
// that has left both its session and its parent. The error is ctx's, or says why it did not start.
func (s Script) Run(ctx context.Context, scope wire.Scope) (Ended, error) {
	if err := checkCommand(ctx, s.Line); err != nil {
		return Ended{}, err
	}
	p, pipes, err := s.start(scope)
	if err != nil {
		return Ended{}, err
	}
	defer pipes[0].Close()
	go func() {
		_, _ = pipes[0].Write(s.Input) // it need not read it
		pipes[0].Close()
	}()
	stdout, stderr := s.gather(pipes[1]), s.gather(pipes[2])
	select {
	case <-p.done:
	case <-ctx.Done():
		err = ctx.Err()
		p.killDescendants()
	}
	p.killSession()
	<-p.done
	return Ended{p.code(), p.ending(), stdout(), stderr()}, err
}

// start returns our ends of the script's three streams.
func (s Script) start(scope wire.Scope) (p *process, ours [3]*os.File, err error) {
	cmd := command{env: os.Environ(), session: true}
	for _, entry := range s.Env {
		name, value, _ := strings.Cut(entry, "=")
		cmd.env = withVariable(cmd.env, name, value)
	}
	if cmd.stdio[0], ours[0], err = os.Pipe(); err == nil {
		if ours[1], cmd.stdio[1], err = os.Pipe(); err == nil {
			ours[2], cmd.stdio[2], err = os.Pipe()
		}
	}
	if err == nil {
		p, err = newShell().start(scope, s.Line, cmd)
	}
	for i := range ours {
		if cmd.stdio[i].Close(); err != nil {
			ours[i].Close()
		}
	}
	return p, ours, err
}

// gather reads an output until the function that it returns is called.
func (s Script) gather(from *os.File) func() string {
	kept := &head{limit: s.Keep}
	lines := &lastFrames{to: kept}
	output := startPump(from, &plainText{to: lines})
	return func() string {
		output.finish()
		lines.flush()
		return kept.text()
	}
}
