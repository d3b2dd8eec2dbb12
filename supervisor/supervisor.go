// Package supervisor is Bulkhead's trusted part. It holds the keys, decides each
// call, writes the ledger and starts the workers. It trusts its console as far
// as the console's role goes, and trusts no worker at all.
package supervisor

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"bulkhead/policy"
	"bulkhead/sandbox/launcher"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/settings"
	"bulkhead/workers/catalog/spec"
	"bulkhead/workers/sdk/wire"
)

// server is the supervisor's side of one console.
type server struct {
	console *console
	log     *slog.Logger
	role    api.Role

	// stack is the settings, unless stackErr says what is wrong with them.
	stack    *settings.Stack
	stackErr error
	environ  []string

	programs         programs
	launcher, remote *launcher.Launcher

	site    *site
	session *session
	// feed takes input for the latest command.
	feed func(wire.ExecIn)

	// busy is set while a turn or a command runs; running waits for it.
	busy    atomic.Bool
	running sync.WaitGroup
	// interrupt ends the latest turn or command.
	interrupt context.CancelFunc
}

// Serve answers one console until its requests end or ctx does. No worker is
// left when it returns. Logs, if the console asks for them, go to logs.
func Serve(ctx context.Context, requests io.Reader, events, logs io.Writer, environ []string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s := &server{console: newConsole(events), environ: environ, interrupt: func() {}, feed: func(wire.ExecIn) {}}
	defer s.close()

	incoming := make(chan api.Request, 16)
	go func() { cancel(read(ctx, requests, incoming)) }()
	for greeted := false; ; greeted = true {
		select {
		case <-ctx.Done():
			if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		case request := <-incoming:
			if !greeted {
				s.greet(ctx, request.Hello, logs)
			} else if err := s.handle(ctx, request); err != nil {
				s.console.fail(err)
			}
		}
	}
}

func read(ctx context.Context, from io.Reader, to chan<- api.Request) error {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, wire.MaxMessage)
	for lines.Scan() {
		var request api.Request
		if err := json.Unmarshal(lines.Bytes(), &request); err != nil {
			return fmt.Errorf("bad request from the console: %w", err)
		}
		select {
		case to <- request:
		case <-ctx.Done():
		}
	}
	return lines.Err()
}

func (s *server) greet(ctx context.Context, hello *api.Hello, logs io.Writer) {
	s.log = slog.New(slog.DiscardHandler)
	switch {
	case hello == nil:
		s.stackErr = errors.New("the console did not introduce itself")
	case hello.Build != wire.Build():
		s.stackErr = fmt.Errorf("bulkhead is version %s, but bulkhead-supervisor is %s\nInstall all the programs together.", hello.Build, wire.Build())
	default:
		s.role = hello.Role
		if s.programs, s.stackErr = api.Programs(); s.stackErr != nil {
			return
		}
		// The launcher and the catalog get ready while the settings are read.
		s.launcher = launcher.New(s.programs.worker())
		go s.launcher.Warm(ctx)
		go spec.Tools()
		if s.stack, s.stackErr = settings.Load(s.programs.worker(), hello.Flags, hello.Place, s.environ); s.stackErr != nil {
			return
		}
		secrets := s.stack.Settings().Vault
		s.console.redact = secrets.RedactJSON
		s.reachRemote(ctx)
		if hello.Debug {
			s.log = debugLog(logs, secrets)
		}
	}
}

// need is what must be there before a request is served.
type need uint8

const (
	nothing need = iota
	// aSite is set up if there is none. aSession must have been opened.
	aSite
	aSession
)

// handle is all that a console may ask, the least role that may ask it, and what it needs.
func (s *server) handle(ctx context.Context, r api.Request) error {
	for _, entry := range []struct {
		asked bool
		role  api.Role
		needs need
		serve func() error
	}{
		{r.Open != nil, api.Caller, nothing, func() error { return s.open(ctx, *r.Open) }},
		{r.Prompt != nil && r.Attach != nil, api.Approver, aSession, func() error { return s.prompt(ctx, r) }},
		{r.Prompt != nil || r.Order != nil || r.Calls != nil, api.Caller, aSession, func() error { return s.prompt(ctx, r) }},
		{r.Mode != "", api.Approver, aSession, func() error { return s.session.setMode(ledger.User, policy.Mode(r.Mode)) }},
		{r.Consult != nil && (r.Consult.Service == "tools" || r.Consult.Service == wire.Exporter), api.Caller, aSite, func() error { return s.consult(ctx, *r.Consult) }},
		{r.Consult != nil && (strings.HasPrefix(r.Consult.Service, "mcp__") || harmless(r.Consult.Service)), api.Approver, aSite, func() error { return s.consult(ctx, *r.Consult) }},
		{r.Consult != nil, api.Owner, aSite, func() error { return s.consult(ctx, *r.Consult) }},
		{r.Status, api.Caller, aSession, s.aside(func(w *site) (api.Event, error) { return w.status(), nil })},
		{r.Forget != nil, api.Owner, aSession, s.aside(func(w *site) (api.Event, error) { return w.forget(ctx, *r.Forget) })},
		{r.Outside != nil, api.Owner, aSession, s.aside(func(w *site) (api.Event, error) { return w.outside(r.Outside) })},
		{r.Rename != nil, api.Caller, aSession, func() error { return s.session.rename(*r.Rename) }},
		{r.Interrupt, api.Caller, nothing, func() error { s.interrupt(); return nil }},
		{r.Explain != nil, api.Caller, aSite, func() error { return s.site.explain(ctx, *r.Explain) }},
		{r.Diagnose, api.Caller, nothing, func() error { s.diagnose(ctx); return nil }},
		{r.Answer != nil && r.Answer.Choice != api.Always, api.Approver, nothing, func() error { return s.console.answer(*r.Answer) }},
		{r.Answer != nil, api.Owner, nothing, func() error { return s.console.answer(*r.Answer) }},
		{r.Exec != nil && r.Exec.Start != nil, api.Owner, aSite, func() error { return s.execute(ctx, *r.Exec) }},
		{r.Exec != nil, api.Owner, nothing, func() error { s.feed(*r.Exec); return nil }},
		{r.Undo != nil, api.Owner, aSite, func() error { return s.undo(ctx, r.Undo) }},
		{r.Configure != nil, api.Owner, aSession, func() error { return s.configure(ctx, r.Configure) }},
		{r.Trust != nil, api.Owner, aSite, func() error { return s.trust(*r.Trust) }},
	} {
		switch {
		case !entry.asked:
			continue
		case s.role < entry.role:
			return errors.New("this client's role does not allow that request")
		case entry.needs == aSession && s.session == nil:
			return cmp.Or(s.stackErr, errors.New("no session is open"))
		case entry.needs == aSite:
			if err := s.setUp(ctx, ledger.NewID(), false); err != nil {
				return err
			}
		}
		return entry.serve()
	}
	return errors.New("the supervisor does not know that request")
}

func (s *server) prompt(ctx context.Context, r api.Request) error {
	text := *cmp.Or(r.Prompt, new(""))
	switch {
	case s.session.bare != (r.Calls != nil) || len(r.Calls) > wire.MaxRequests:
		return errors.New("a bare session takes a batch of calls, and any other a prompt")
	case len(text)+len(r.Order) > api.MaxPrompt:
		return usage(fmt.Errorf("the prompt has %d bytes, and the limit is %d", len(text)+len(r.Order), api.MaxPrompt))
	case s.busy.Swap(true):
		return errors.New("a turn is already running")
	}
	s.meet(ctx) // the mode may have kept some back
	ctx, cancel := context.WithCancel(ctx)
	s.interrupt = cancel
	s.running.Go(func() {
		defer cancel()
		attached, err := s.session.main.attach(ctx, r.Attach)
		if err != nil {
			s.busy.Store(false)
			s.console.fail(err)
			return
		}
		var prompt *promptRecord
		secrets := s.site.settings.Vault
		// Where commands may read a hidden file, the warden's first look finds its values, which the prompt may quote.
		if w := s.site; !w.facts().Mounts || len(w.settings.Show)+len(w.settings.AllowEnv)+len(w.rules.All()) > 0 {
			w.warden.first.Wait()
		}
		if r.Prompt != nil {
			prompt = &promptRecord{secrets.Redact(text), attached}
		}
		done := s.session.main.turn(ctx, prompt, secrets.RedactJSON(r.Order), r.Calls)
		s.site.remote.Save()
		s.busy.Store(false)
		s.console.emit(api.Event{Type: api.EventDone, Done: &done})
	})
	return nil
}

func (s *server) close() {
	s.running.Wait()
	if s.site != nil {
		for w := range s.site.all {
			w.close()
		}
		s.site.journal.close()
	}
	s.launcher.Close()
	s.remote.Close()
}

// usage marks a fault as one in the flags or settings.
func usage(err error) error { return &api.Error{Message: err.Error(), Usage: true} }
