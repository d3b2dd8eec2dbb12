package supervisor

import (
	"context"
	"errors"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/sdk/wire"
)

const (
	kindExec ledger.Kind = "exec" // wire.ExecStart
	// interruptedStatus is what a shell reports after Ctrl-C.
	interruptedStatus = 130
)

// execute relays the user's own command to the shell's worker, and its output
// back. The sandbox gets bytes, and never the user's terminal.
func (s *server) execute(ctx context.Context, in wire.ExecIn) error {
	if s.busy.Swap(true) {
		return errors.New("a turn or a command is already running")
	}
	w := s.site.current.Load()
	if s.session == nil && w.journal.command == nil {
		w.journal.command = in.Start.Argv
		if err := w.openPorts(ctx); err != nil {
			return err
		}
		w.console.warn(w.warnings...)
	}
	ctx, cancel := context.WithCancel(ctx)
	input := make(chan wire.ExecIn, 64)
	s.interrupt, s.feed = cancel, func(in wire.ExecIn) {
		select {
		case input <- in:
		case <-ctx.Done(): // a command that has ended takes no more input
		}
	}
	s.feed(in)
	s.running.Go(func() {
		defer cancel()
		last, err := w.relay(ctx, in.Start.Argv, input)
		if err != nil && ctx.Err() != nil {
			last, err = wire.ExecOut{Exit: new(interruptedStatus)}, nil
		}
		w.remote.Save()
		s.busy.Store(false)
		s.console.reply(api.Event{Type: api.EventExec, Exec: &last}, err)
	})
	return nil
}

// relay runs a command, and returns its last message.
func (w *site) relay(ctx context.Context, argv []string, input <-chan wire.ExecIn) (out wire.ExecOut, err error) {
	w.console.emit(api.Event{Type: api.EventSandbox, Sandbox: new(w.facts().Isolation)})
	if w.journal.command == nil {
		err = record(w, ledger.User, kindExec, "", wire.ExecStart{Argv: argv})
	}
	v := &visit{Call: api.Call{Tool: "exec"}, row: policy.Shell()}
	defer w.leave(ctx, v)
	if err = errors.Join(err, w.enter(ctx, v)); err != nil {
		return out, err
	}
	stream, err := v.worker.Exec(ctx)
	if err == nil {
		go func() {
			for ctx.Err() == nil {
				select {
				case in := <-input:
					_ = stream.Send(in) // Recv reports a broken stream
				case <-ctx.Done():
				}
			}
		}()
		for out, err = stream.Recv(); err == nil && out.Exit == nil; out, err = stream.Recv() {
			for _, data := range []*[]byte{&out.Stdout, &out.Stderr, &out.Screen} {
				*data = []byte(w.settings.Vault.Redact(string(*data)))
			}
			w.console.emit(api.Event{Type: api.EventExec, Exec: &out})
		}
	}
	if err != nil && ctx.Err() == nil {
		err = v.worker.Fail(err)
	}
	return out, err
}
