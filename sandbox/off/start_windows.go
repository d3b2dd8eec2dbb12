package off

import (
	"context"
	"fmt"

	"bulkhead/sandbox"
	"bulkhead/sandbox/winproc"
)

const fix = "Use `--sandbox auto`."

// Start implements sandbox.Backend. A job object ends all that the worker starts.
func (Backend) Start(_ context.Context, s sandbox.Spec) (proc sandbox.Process, err error) {
	line, err := winproc.Line(s.Program, s.Args...)
	if err == nil {
		proc, err = winproc.StartWorker(winproc.Command{Path: s.Program, Line: line, Dir: s.Grant.Dir, Env: s.Grant.Env}, s.Grant.Exec, s.Stderr)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start a worker: %w", err)
	}
	return proc, nil
}
