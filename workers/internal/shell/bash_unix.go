//go:build unix

package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

type shell struct {
	children children
	program  func() (string, error)
	null     func() (*os.File, error)
}

func newShell() *shell {
	return &shell{
		program: sync.OnceValues(findShell),
		null:    sync.OnceValues(func() (*os.File, error) { return os.Open(os.DevNull) }),
	}
}

func findShell() (string, error) {
	for _, name := range []string{"bash", "sh", "/bin/sh"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("neither bash nor sh can be found in the sandbox")
}

func (s *shell) bash(ctx context.Context, call sdk.Call, args catalog.BashArgs) (wire.Result, error) {
	switch {
	case strings.TrimSpace(args.Command) == "":
		return wire.Result{}, errors.New("the command is empty")
	case strings.Contains(args.Command, "\x00"):
		return wire.Result{}, errors.New("the command holds a NUL byte\nTo print one, use printf '\\0'.")
	case args.Timeout < 0:
		return wire.Result{}, errors.New("the timeout is negative\nGive it in seconds, or leave it out.")
	case ctx.Err() != nil:
		return wire.Result{}, errors.New("cancelled before it started")
	case args.Background:
		return s.background(call.Scope, args.Command)
	}
	seconds := min(args.Timeout, catalog.BashMaxTimeout)
	if seconds == 0 {
		seconds = catalog.BashDefaultTimeout
	}
	return s.foreground(ctx, call, args.Command, seconds)
}

func (s *shell) foreground(ctx context.Context, call sdk.Call, line string, seconds float64) (wire.Result, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return wire.Result{}, err
	}
	p, err := s.start(call.Scope, line, write)
	write.Close()
	if err != nil {
		read.Close()
		return wire.Result{}, err
	}
	tool, _ := catalog.Lookup("bash")
	kept := newCapture(tool.Budget.Bytes, call.Scope.Scratch)
	lines := &lastFrames{to: kept}
	output := startPump(read, &plainText{to: io.MultiWriter(call.Progress, lines)})

	timeout := time.NewTimer(time.Duration(seconds * float64(time.Second)))
	defer timeout.Stop()
	var ending string
	select {
	case <-p.done:
		if p.code() != 0 {
			ending = p.ending()
		}
	case <-ctx.Done():
		p.kill()
		ending = "cancelled"
	case <-timeout.C:
		p.kill()
		ending = fmt.Sprintf("timed out after %g s; give a longer timeout, or set background", seconds)
	}
	<-p.done
	output.finish()
	lines.flush()
	return wire.Result{Text: kept.text(ending, hint(kept.tail)), IsError: ending != ""}, nil
}

func (s *shell) background(scope wire.Scope, line string) (wire.Result, error) {
	log, err := os.CreateTemp(scope.Scratch, "background-*.log")
	if err != nil {
		return wire.Result{}, fmt.Errorf("cannot make a log file: %w", err)
	}
	p, err := s.start(scope, line, log)
	if err != nil {
		log.Close()
		os.Remove(log.Name())
		return wire.Result{}, err
	}
	go func() {
		<-p.done
		fmt.Fprintf(log, "\n[%s]\n", p.ending())
		log.Close()
	}()
	return wire.Result{Text: fmt.Sprintf("Started in the background, pid %d.\nOutput and exit status go to %s\nStop it with: kill -TERM -%[1]d",
		p.pid, log.Name())}, nil
}

// start runs line in a fresh shell, with both of its output streams on output.
func (s *shell) start(scope wire.Scope, line string, output *os.File) (*process, error) {
	program, err := s.program()
	if err != nil {
		return nil, err
	}
	null, err := s.null()
	if err != nil {
		return nil, err
	}
	// The space keeps a line that begins with - or + from being read as an option.
	if line[0] == '-' || line[0] == '+' {
		line = " " + line
	}
	cmd := command{path: program, argv: []string{filepath.Base(program), "-c", line},
		dir: scope.Workspace, env: os.Environ(), stdio: [3]*os.File{null, output, output}}
	p, err := s.children.start(cmd)
	if errors.Is(err, syscall.E2BIG) {
		p, err = s.startFromFile(cmd, line, scope.Scratch)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start %s in %s: %w", program, scope.Workspace, err)
	}
	return p, nil
}

// startFromFile runs a line that is too long to be an argument.
func (s *shell) startFromFile(cmd command, line, dir string) (*process, error) {
	script, err := os.CreateTemp(dir, "command-*.sh")
	if err != nil {
		return nil, err
	}
	_, err = script.WriteString(line)
	var p *process
	if err = errors.Join(err, script.Close()); err == nil {
		cmd.argv = []string{cmd.argv[0], script.Name()}
		p, err = s.children.start(cmd)
	}
	if err != nil {
		os.Remove(script.Name())
		return nil, err
	}
	go func() {
		<-p.done
		os.Remove(script.Name())
	}()
	return p, nil
}
