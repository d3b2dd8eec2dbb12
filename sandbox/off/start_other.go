//go:build !linux && !windows && !darwin

package off

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"bulkhead/sandbox"
)

const fix = "Run Bulkhead on Linux: it has no sandbox for this system, where commands can also outlive the session."

// Start implements sandbox.Backend. Here only the worker itself can be ended.
func (Backend) Start(_ context.Context, s sandbox.Spec) (sandbox.Process, error) {
	cmd := exec.Command(s.Program, s.Args...)
	cmd.Env, cmd.Dir = append([]string{}, s.Grant.Env...), s.Grant.Dir
	cmd.Stderr, cmd.WaitDelay = s.Stderr, time.Second
	// Not StdoutPipe, which Wait would close with output still unread.
	out, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.Stdout = theirs
	in, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		out.Close()
		return nil, fmt.Errorf("cannot start a worker: %w", err)
	}
	return &process{out, in, cmd, sync.OnceValue(cmd.Wait)}, nil
}

type process struct {
	io.ReadCloser
	io.WriteCloser
	cmd  *exec.Cmd
	wait func() error
}

func (p *process) Stream() io.ReadWriteCloser { return p }
func (p *process) Kill()                      { _ = p.cmd.Process.Kill() }
func (p *process) Wait() error                { return p.wait() }

func (p *process) Close() error {
	p.WriteCloser.Close()
	return p.ReadCloser.Close()
}
