package supervisor

import (
	"context"
	"errors"

	"bulkhead/policy"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/sdk/link"
	"bulkhead/workers/sdk/wire"
)

type execStream = *link.Stream[wire.ExecIn, wire.ExecOut]

// execute relays the user's own command to the shell's worker, and its output
// back. The sandbox gets bytes, and never the user's terminal.
func (s *server) execute(ctx context.Context, in wire.ExecIn) error {
	if in.Start == nil {
		if s.exec != nil {
			_ = s.exec.Send(in) // a command that has ended takes no more input
		}
		return nil
	}
	if err := s.setUp(ctx, ledger.NewID(), false); err != nil {
		return err
	}
	s.console.emit(api.Event{Type: api.EventSandbox, Sandbox: &s.site.facts.Isolation})
	s.console.warn(s.site.warnings...)
	row, _ := policy.Tool("bash")
	worker, err := s.site.pool.Get(ctx, s.site.plan(row))
	if err != nil {
		return err
	}
	if s.busy.Swap(true) {
		return errors.New("a turn or a command is already running")
	}
	stream, err := worker.Exec(ctx)
	if err == nil {
		err = stream.Send(in)
	}
	if err != nil {
		s.busy.Store(false)
		return worker.Fail(err)
	}
	s.exec = stream
	s.running.Go(func() {
		for {
			out, err := stream.Recv()
			ended := err != nil || out.Exit != nil
			s.busy.Store(!ended)
			if err == nil {
				s.console.emit(api.Event{Type: api.EventExec, Exec: &out})
			} else if ctx.Err() == nil {
				s.console.fail(worker.Fail(err))
			}
			if ended {
				return
			}
		}
	})
	return nil
}
