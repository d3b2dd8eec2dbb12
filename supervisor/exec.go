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
	if s.busy.Swap(true) {
		return errors.New("a turn or a command is already running")
	}
	w := s.site
	if s.session == nil && w.journal.command == nil {
		w.journal.command = in.Start.Argv
		if err := w.openPorts(ctx); err != nil {
			return err
		}
	}
	w.console.warn(w.warnings...)
	w.console.emit(api.Event{Type: api.EventSandbox, Sandbox: new(w.facts().Isolation)})
	v := &visit{Call: api.Call{Tool: "exec"}, row: policy.Shell()}
	err := w.enter(ctx, v)
	if err == nil {
		if s.exec, err = v.worker.Exec(ctx); err == nil {
			err = s.exec.Send(in)
		}
		if err != nil {
			err = v.worker.Fail(err)
		}
	}
	if err != nil {
		w.leave(ctx, v)
		s.busy.Store(false)
		return err
	}
	stream := s.exec
	s.running.Go(func() {
		out, err := stream.Recv()
		for ; err == nil && out.Exit == nil; out, err = stream.Recv() {
			for _, data := range []*[]byte{&out.Stdout, &out.Stderr, &out.Screen} {
				*data = []byte(w.settings.Vault.Redact(string(*data)))
			}
			s.console.emit(api.Event{Type: api.EventExec, Exec: &out})
		}
		if err != nil && ctx.Err() == nil {
			err = v.worker.Fail(err)
		}
		w.leave(ctx, v)
		s.busy.Store(false)
		if err == nil {
			s.console.emit(api.Event{Type: api.EventExec, Exec: &out})
		} else if ctx.Err() == nil {
			s.console.fail(err)
		}
	})
	return nil
}
