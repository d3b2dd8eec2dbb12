package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/shell/denial"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

type shell struct {
	program func() (string, error)
	null    func() (*os.File, error)
	jobs    jobs
	hints   hints
	ignored ignored
}

func newShell() *shell {
	return &shell{
		program: sync.OnceValues(findShell),
		null:    sync.OnceValues(noInput),
	}
}

func (s *shell) tools() []sdk.Tool {
	return []sdk.Tool{
		sdk.NewTool("bash", s.bash), sdk.NewTool("terminal", s.terminal),
		sdk.NewTool("job_output", s.jobOutput), sdk.NewTool("job_input", s.jobInput), sdk.NewTool("job_stop", s.jobStop),
		sdk.NewService(wire.ToolWalls, s.hints.learn),
	}
}

// checkCommand refuses a command line that cannot run.
func checkCommand(ctx context.Context, line string) error {
	switch {
	case strings.TrimSpace(line) == "":
		return errors.New("the command is empty")
	case strings.Contains(line, "\x00"):
		return errors.New("the command holds a NUL byte\nTo print one, use printf '\\0'.")
	case ctx.Err() != nil:
		return errors.New("cancelled before it started")
	}
	return nil
}

func (s *shell) bash(ctx context.Context, call sdk.Call, args catalog.BashArgs) (wire.Result, error) {
	switch err := checkCommand(ctx, args.Command); {
	case err != nil:
		return wire.Result{}, err
	case args.Timeout < 0:
		return wire.Result{}, errors.New("the timeout is negative\nGive it in seconds, or leave it out.")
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
	null, err := s.null()
	if err != nil {
		return wire.Result{}, err
	}
	read, write, err := os.Pipe()
	if err != nil {
		return wire.Result{}, err
	}
	p, err := s.start(call.Scope, line, command{env: os.Environ(), stdio: [3]*os.File{null, write, write}})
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
	var killed bool
	select {
	case <-p.done:
		if p.code() != 0 {
			ending, killed = p.ending(), p.code() == killedCode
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
	notes := s.hints.forModel(call.Scope, denial.Outcome{Command: line, Output: kept.tail, Failed: ending != "", Killed: killed})
	return wire.Result{Text: kept.text(append([]string{ending}, notes...)...), IsError: ending != ""}, nil
}

// start runs line in a fresh shell in the workspace. cmd gives its environment and streams.
func (s *shell) start(scope wire.Scope, line string, cmd command) (p *process, err error) {
	if cmd.path, err = s.program(); err != nil {
		return nil, err
	}
	cmd.dir, cmd.env = scope.Workspace, s.ignored.into(cmd.env, scope)
	if p, err = startLine(cmd, line, scope.Scratch); err != nil {
		return nil, fmt.Errorf("cannot start %s in %s: %w%s", cmd.path, scope.Workspace, err, whyNoProcess(err))
	}
	return p, nil
}

// startFromFile runs a script that cannot be an argument. The file, named after pattern, lasts as long as the process.
func startFromFile(dir, pattern, text string, start func(file string) (*process, error)) (*process, error) {
	script, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return nil, err
	}
	_, err = script.WriteString(text)
	var p *process
	if err = errors.Join(err, script.Close()); err == nil {
		p, err = start(script.Name())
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
