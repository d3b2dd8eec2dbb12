// Package serve is the launcher's own side: it runs backends for a supervisor,
// which it trusts. It hands over or copies a worker's stream, and never reads it.
package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"

	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/local"
	"bulkhead/sandbox/verify"
)

// trimAfter is how long after its latest request the launcher gives back what starting workers left on its heap.
const trimAfter = time.Second

// IfAsked makes this process the launcher, and does not return, if its
// arguments say so. The worker program calls it before confine.Enter.
func IfAsked() {
	if len(os.Args) == 2 && os.Args[1] == launcher.Role {
		// encoding/json learns the types while the settings are read.
		go func() { _, _ = json.Marshal([]any{launcher.Request{}, launcher.Reply{}, sandbox.Facts{}}) }()
		optional := &Optional{}
		s := Server{HandsOver: true, Choose: func(ctx context.Context, c launcher.Choice) (sandbox.Backend, sandbox.Facts, error) {
			return chooseHere(ctx, c, optional)
		}}
		s.Serve(Stdio())
		os.Exit(0) // every worker ends with this process
	}
}

func chooseHere(ctx context.Context, c launcher.Choice, optional *Optional) (sandbox.Backend, sandbox.Facts, error) {
	q := c.Query
	if q.Bare {
		q.Workspace, q.DataDir, q.WarmCaches = q.CacheDir+"-empty", "", false
		q.AllowRead, q.AllowWrite, q.SavedRead, q.SavedWrite, q.Documents = nil, nil, nil, nil, nil
		if err := os.MkdirAll(q.Workspace, 0o700); err != nil {
			return nil, sandbox.Facts{}, err
		}
	}
	if c.Mode == "containerd" {
		return optional.Choose(ctx, launcher.Choice{Mode: c.Mode, Query: q})
	} else if !slices.Contains(modesHere(), c.Mode) {
		return nil, sandbox.Facts{}, fmt.Errorf("there is no sandbox mode %q on this system\nUse one of: %s.", c.Mode, strings.Join(modesHere(), ", "))
	}
	backend, facts, err := local.Choose(ctx, c.Mode, q)
	if err == nil {
		entries, unread := os.ReadDir(facts.Workspace)
		facts.NoSettings = unread == nil && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), ".bulkhead") })
	}
	return backend, facts, err
}

// modesHere adds the modes of bulkhead-container to those that this program has.
func modesHere() []string {
	return append(local.Modes(), map[string][]string{"linux": {"containerd", launcher.Pod}, "darwin": {launcher.Pod}}[runtime.GOOS]...)
}

// Server answers one supervisor.
type Server struct {
	// Choose finds the backend that serves every later Start.
	Choose func(context.Context, launcher.Choice) (sandbox.Backend, sandbox.Facts, error)
	// Dial connects to HOST:PORT from the workers' machine. If it is nil, that is refused.
	Dial func(ctx context.Context, address string) (net.Conn, error)
	// Save, if set, brings back the changes in a copy of the workspace.
	Save func(context.Context)
	// Window, if set, is how many bytes of one stream may queue here.
	Window uint32
	// HandsOver passes a worker's stream to the supervisor on descriptor 3, if it is a file, and relays none of it.
	HandsOver bool

	backend  atomic.Pointer[sandbox.Backend]
	requests sync.WaitGroup
	news     news

	handing sync.Mutex
	handed  int
}

// Serve answers until the stream ends, which kills every worker.
func (s *Server) Serve(stream io.ReadWriteCloser) {
	config := launcher.MuxConfig()
	config.MaxStreamWindowSize = cmp.Or(s.Window, config.MaxStreamWindowSize)
	mux, err := yamux.Server(stream, config)
	trim := time.AfterFunc(trimAfter, func() {
		runtime.GC() // a sync.Pool lets go only at the second collection
		debug.FreeOSMemory()
	})
	defer trim.Stop()
	for err == nil {
		var control, data net.Conn
		if control, err = mux.Accept(); err == nil {
			data, err = mux.Accept()
		}
		if trim.Reset(trimAfter); err == nil {
			s.requests.Go(func() { s.serve(control, data) })
		}
	}
}

// Use has a backend serve every Start, with no Choose before it.
func (s *Server) Use(backend sandbox.Backend) { s.backend.Store(&backend) }

// Wait returns, after Serve, once the workers and all that they started are gone.
func (s *Server) Wait() { s.requests.Wait() }

// handOver returns the stream's number among those passed to the supervisor, or 0 if it has to be relayed.
func (s *Server) handOver(stream io.ReadWriteCloser) int {
	s.handing.Lock()
	defer s.handing.Unlock()
	if !s.HandsOver || !handOver(stream) {
		return 0
	}
	s.handed++
	return s.handed
}

func (s *Server) serve(control, data net.Conn) {
	defer control.Close()
	defer data.Close()
	var request launcher.Request
	if json.NewDecoder(control).Decode(&request) != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, control)
		cancel()
	}()
	out := &replies{to: json.NewEncoder(control)}
	switch backend := s.backend.Load(); {
	case request.Watch:
		s.news.watch(out)
		<-ctx.Done()
	case request.Choose != nil:
		s.backend.Store(nil)
		chosen, facts, err := s.Choose(ctx, *request.Choose)
		if err == nil {
			err = sandbox.HoldToCap(request.Choose.Query, &facts)
		}
		if err == nil {
			s.backend.Store(&chosen)
			// The checks run where the workers' files are, so a remote host's keeper has made them.
			if _, stages := chosen.(verify.Stager); stages || cmp.Or(request.Choose.Remote, &launcher.Remote{}).Target == "" {
				verify.IfAsked(ctx, chosen, &facts, request.Choose.Query)
			}
		}
		out.send(launcher.Reply{Facts: new(facts.View())}, err)
	case request.Save:
		if s.Save != nil {
			s.Save(ctx)
		}
		out.send(launcher.Reply{}, nil)
	case request.Derive != nil:
		derived, err := derive(*request.Derive)
		out.send(launcher.Reply{Derived: derived}, err)
	case request.Dial != "" && s.Dial == nil:
		out.send(launcher.Reply{}, errors.New("this launcher makes no connections"))
	case request.Dial != "":
		conn, err := s.Dial(ctx, request.Dial)
		if out.send(launcher.Reply{}, err); err == nil {
			relayConnection(ctx, conn, data)
		}
	case request.Start != nil && backend != nil:
		s.run(ctx, *backend, *request.Start, data, out)
	default:
		out.send(launcher.Reply{}, errors.New("no sandbox has been chosen"))
	}
}

func derive(asked launcher.Derivation) (launcher.Derived, error) {
	facts, err := sandbox.FactsOf(asked.Facts)
	if err != nil {
		return launcher.Derived{}, err
	} else if err := grants.Fault(facts, asked.Row); err != nil {
		return launcher.Derived{}, err
	}
	grant := grants.Derive(facts, asked.Row)
	briefing, err := grants.Briefing(facts, asked.Row, grant)
	return launcher.Derived{Grant: grant, Scope: grants.Scope(facts, grant), Briefing: briefing}, err
}

// run starts a worker, and relays its streams until it ends or ctx does.
func (s *Server) run(ctx context.Context, backend sandbox.Backend, spec sandbox.Spec, data net.Conn, out *replies) {
	log := &errorOutput{out: out}
	spec.Stderr = log
	process, err := backend.Start(ctx, spec)
	if err != nil {
		out.send(launcher.Reply{}, err)
		return
	}
	stream := process.Stream()
	defer stream.Close()
	context.AfterFunc(ctx, process.Kill)
	ticket := s.handOver(stream)
	out.send(launcher.Reply{Ticket: ticket}, nil)
	log.release()
	var drained sync.WaitGroup
	if ticket > 0 {
		_ = stream.Close()
	} else {
		drained.Go(func() { relayWorker(stream, data) })
	}
	out.send(launcher.Reply{Ended: true}, process.Wait())
	drained.Wait()
}

type replies struct {
	mu sync.Mutex
	to *json.Encoder
}

func (r *replies) send(reply launcher.Reply, err error) {
	if err != nil {
		reply.Error = err.Error()
		_, reply.Unavailable = errors.AsType[*sandbox.Unavailable](err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.to.Encode(reply) // a supervisor that is gone has closed the stream too
}

// errorOutput holds a worker's first words back until the start has been answered.
type errorOutput struct {
	out *replies

	mu       sync.Mutex
	held     []byte
	released bool
}

func (e *errorOutput) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.released {
		e.out.send(launcher.Reply{Stderr: p}, nil)
	} else if len(e.held) < 64<<10 {
		e.held = append(e.held, p...)
	}
	return len(p), nil
}

func (e *errorOutput) release() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.released = true; len(e.held) > 0 {
		e.out.send(launcher.Reply{Stderr: e.held}, nil)
	}
}
